;;; This process's stream of events, as docs/protocol.md describes it. ACT-R runs one event at a time, so there is no lock.

(in-package :clockscope)

(defconstant +version+ 1)
(defconstant +stream-bytes+ (* 272 1024))
(defconstant +first-event+ 16384)
(defconstant +copies-ahead+ 256)
(defconstant +ticks+ 128 "The flag of an event whose times are integers.")
(defconstant +no-time+ #x7ff8000000000000)

(defvar *folder* (sb-ext:posix-getenv "CLOCKSCOPE_RECORDER"))
(defvar *name*)
(defvar *control*)
(defvar *stream* nil)
(defvar *next* +first-event+)
(defvar *copies* 0)
(defvar *words* (make-hash-table :test 'equal))
(defvar *word-count* 0)

(defun in-folder (control &rest arguments)
  (sb-ext:parse-native-namestring (format nil "~a/~?" *folder* control arguments)))

(defun nanoseconds (clock)
  (multiple-value-bind (seconds rest) (sb-unix::clock-gettime clock)
    (+ (* seconds 1000000000) rest)))

(defun now ()
  (nanoseconds #+linux 1 #-linux 0))

(defun check-recorder ()
  (unless (probe-file (in-folder "alive"))
    (error "The recorder has gone.")))

(defun map-file (file bytes protection)
  (let ((start (sb-alien:alien-funcall
                (sb-alien:extern-alien "mmap" (function sb-alien:long sb-alien:long sb-alien:long sb-alien:int
                                                        sb-alien:int sb-alien:int sb-alien:long))
                0 bytes protection 1 (sb-sys:fd-stream-fd file) 0)))
    (when (= start -1)
      (error "A file cannot be mapped."))
    (sb-sys:int-sap start)))

(defun put (at number)
  (setf (sb-sys:sap-ref-64 *stream* at) (ldb (byte 64 0) number))
  (sb-thread:barrier (:write)))

(defun copy-out ()
  (loop do (check-recorder)
        while (probe-file (in-folder "streams/~a.~d" *name* (- *copies* +copies-ahead+)))
        do (sleep 0.001))
  (let ((bytes (make-array (- *next* +first-event+) :element-type '(unsigned-byte 8))))
    (sb-kernel:copy-ub8-from-system-area *stream* +first-event+ bytes 0 (length bytes))
    (with-open-file (copy (in-folder "streams/~a.~d" *name* *copies*) :direction :output :element-type '(unsigned-byte 8))
      (write-sequence bytes copy)))
  (put 8 (incf *copies*))
  (loop for at from +first-event+ below *next* by 8 do (put at 0))
  (put 16 *copies*)
  (setf *next* +first-event+))

(defun write-event (kind flags lane &rest fields)
  (let ((length (+ (length fields) 2))
        (kind (ecase kind (:join 1) (:leave 2) (:request 3) (:grant 4) (:event 7) (:arrive 9) (:seal 14) (:note 15))))
    (when (> (+ *next* (* 8 length)) +stream-bytes+)
      (copy-out))
    ;; Ctrl+C opens the debugger, from which the user may never come back here.
    (sb-sys:without-interrupts
      (dolist (word `(,(logior kind (ash flags 8) (ash length 16) (ash lane 32)) ,@fields ,(now)))
        (put *next* word)
        (incf *next* 8)))))

(defun write-json (value out)
  (etypecase value
    (string (write-char #\" out)
            (loop for character across value
                  repeat 1000
                  do (if (or (char< character #\Space) (find character "\"\\"))
                         (format out "\\u~4,'0x" (char-code character))
                         (write-char character out)))
            (write-char #\" out))
    (integer (format out "~d" value))
    (real (format out "~,12f" (coerce value 'double-float)))
    (symbol (write-string (if value "true" "false") out))))

(defun note (kind &rest fields)
  "FIELDS are names and values in turn."
  (let* ((text (with-output-to-string (out)
                 (format out "{\"is\":\"~a\"" kind)
                 (loop for (name value) on fields by #'cddr
                       do (format out ",\"~a\":" name) (write-json value out))
                 (write-char #\} out)))
         (bytes (sb-ext:string-to-octets text :external-format '(:utf-8 :replacement #\?))))
    (apply #'write-event :note 0 0
           (loop for start below (length bytes) by 8
                 collect (loop for at from start repeat 8
                               for shift by 8
                               sum (ash (if (< at (length bytes)) (aref bytes at) 32) shift))))
    (write-event :seal 0 0)))

(defun word (text)
  ;; Lines name the chunks that a model makes, so there is no end to them.
  (when (> (hash-table-count *words*) 10000)
    (clrhash *words*))
  (or (gethash text *words*)
      (progn (note "word" "id" (incf *word-count*) "text" text)
             (setf (gethash text *words*) *word-count*))))

(defun open-stream ()
  (with-open-file (control (in-folder "control"))
    (setf *control* (map-file control 12 1)))
  (unless (= (sb-sys:sap-ref-32 *control* 8) +version+)
    (error "The recorder speaks another version."))
  (setf *name* (format nil "lisp-~d-~d" (sb-unix:unix-getpid) (now)))
  (with-open-file (file (in-folder "streams/~a.live" *name*) :direction :io :element-type '(unsigned-byte 8))
    (write-sequence (make-array +stream-bytes+ :element-type '(unsigned-byte 8) :initial-element 0) file)
    (finish-output file)
    (setf *stream* (map-file file +stream-bytes+ 3)))
  (put 0 (logior +version+ (ash (sb-unix:unix-getpid) 32)))
  (note "hello" "script" "sbcl" "clock" #+linux "monotonic" #-linux "calendar" "unix_ns" (nanoseconds 0))
  (close (open (in-folder "ready/~a" *name*) :direction :output)))
