;;; Loaded first into every SBCL that a recorded command starts. It only watches for ACT-R, and loads the probe
;;; once that is there, so that other programs pay nothing.

(defpackage :clockscope (:use :cl))
(in-package :clockscope)

(defvar *home* *load-truename*)

(defvar *wrapped* '()
  "The functions that we have wrapped.")

(defun wrap (name wrapper)
  "WRAPPER is called in place of the function NAME, with that function and then its arguments."
  (push name *wrapped*)
  (sb-int:encapsulate name 'probe wrapper))

(defun unwrap-all ()
  (loop while *wrapped* do (sb-int:unencapsulate (pop *wrapped*) 'probe)))

(defun act-r-package ()
  (and (member :act-r *features*)
       (loop for package in (list (find-package "ACT-R") (find-package "CL-USER"))
             for name = (and package (find-symbol "RUN-ONE-EVENT" package))
             when (and name (fboundp name)) return package)))

(defun load-probe (act-r)
  (let* ((nowhere (make-broadcast-stream))
         (*standard-output* nowhere)
         (*error-output* nowhere)
         (*readtable* (copy-readtable nil))
         (*read-base* 10)
         (*gensym-counter* *gensym-counter*))
    (handler-bind ((warning #'muffle-warning))
      (with-compilation-unit (:override t)
        (dolist (name '("stream" "gate" "act-r"))
          (load (make-pathname :name name :defaults *home*) :external-format :utf-8))))
    (funcall 'attach act-r)))

(defun look-for-act-r ()
  (let ((act-r (and (member 'load *wrapped*) (act-r-package))))
    (when act-r
      (unwrap-all)
      (ignore-errors (load-probe act-r)))))

(wrap 'load (lambda (load &rest arguments) (multiple-value-prog1 (apply load arguments) (look-for-act-r))))

;; The user's init file comes before us, and may have loaded it.
(look-for-act-r)

;; An image that is saved here will be run without us.
(push 'unwrap-all sb-ext:*save-hooks*)

;; The program sees the command line that its user gave.
(let ((at (search (list "--load" (sb-ext:native-namestring *load-pathname*)) sb-ext:*posix-argv* :test #'equal)))
  (when at
    (setf sb-ext:*posix-argv* (append (subseq sb-ext:*posix-argv* 0 at) (nthcdr (+ at 2) sb-ext:*posix-argv*)))))
