;;; ACT-R 7: a lane for each module, which works inside each of its events.
;;;
;;; The scheduler's own functions are wrapped. ACT-R's event hooks would be dropped by every `clear-all`, and would
;;; change the numbers that it gives to the model's own hooks.

(in-package :clockscope)

(defconstant +at-rest+ 8)
(defconstant +line-of-trace+ 1)

(defvar *act-r*)
(defvar *has-stepped-aside* nil)
(defvar *clock* 0)
(defvar *time* nil "Of the last event, in milliseconds.")
(defvar *lanes* (make-hash-table :test 'equal))
(defvar *lane-count* 0)
(defvar *run* nil "While a run is under way: :beginning until its first event, and then :told.")
(defvar *speed* nil "Of a run in real time.")

(defun act-r-symbol (name)
  (or (find-symbol (string name) *act-r*) (error "This ACT-R has no ~a." name)))

(defun act-r (name &rest arguments)
  (apply (act-r-symbol name) arguments))

(defun step-aside (problem)
  (setf *has-stepped-aside* t)
  (ignore-errors (note "notice" "text" (format nil "The rest of ACT-R's run was not recorded. ~a" problem)))
  nil)

(defmacro carefully (&body body)
  `(unless *has-stepped-aside*
     (handler-case (let ((*print-pretty* nil))
                     (unless *stream* (open-stream))
                     ,@body)
       (error (problem) (step-aside problem)))))

(defun start-clock ()
  "A reset takes time back to zero, and so begins a new episode."
  (loop for lane being the hash-values of *lanes* do (write-event :leave 0 lane))
  (clrhash *lanes*)
  (setf *pass* nil)
  (incf *clock*)
  (apply #'note "clock" "id" *clock* "unit" 1/1000 (and (> *clock* 1) (list "after" (1- *clock*)))))

(defun lane-of (event time)
  (let* ((model (act-r :act-r-event-model event))
         (name (format nil "~@[~a/~]~a"
                       (and model (rest (act-r :mp-models)) (if (symbolp model) model (act-r :act-r-model-name model)))
                       (act-r :act-r-event-module event))))
    (or (gethash name *lanes*)
        (progn (write-event :join (logior +ticks+ +at-rest+) (incf *lane-count*) time (word name) *clock*)
               (setf (gethash name *lanes*) *lane-count*)))))

(defun line-of (event)
  "What the trace says of it at the highest detail, after the module."
  (and (act-r :act-r-event-output event)
       (let ((details (act-r :act-r-event-details event)))
         (if details
             (princ-to-string details)
             (format nil "~a~{ ~a~}" (act-r :act-r-event-action event) (act-r :act-r-event-params event))))))

(defun begin-step (event)
  (let ((time (act-r :act-r-event-mstime event)))
    (when (or (null *time*) (< time *time*))
      (start-clock))
    (when (eq *run* :beginning)
      (setf *run* :told)
      (note "running" "clock" *clock* "on" t)
      (when *speed*
        (note "pace" "clock" *clock* "speed" *speed* "t" time)))
    (setf *time* time)
    (let* ((lane (lane-of event time))
           (line (line-of event))
           (name (and line (word line)))
           (delay (pass-gate-at lane time)))
      (write-event :grant +ticks+ lane time)
      (when name
        (write-event :event (logior +ticks+ +line-of-trace+) lane time name))
      (when (plusp delay)
        (sleep delay))
      lane)))

(defun around-event (run process event)
  (let ((lane (carefully (unless (act-r :act-r-break-event-p event) (begin-step event)))))
    (unwind-protect (funcall run process event)
      (when lane
        (carefully (write-event :request 0 lane +no-time+))))))

(defun speed-of (process real-time)
  "A clock of the user's own need not be the real one."
  (and real-time
       (member (act-r :meta-p-time-function process) (list 'get-internal-real-time #'get-internal-real-time))
       (if (realp real-time) real-time 1)))

(defun around-run (run process condition &rest options)
  (setf *run* :beginning
        *speed* (carefully (speed-of process (getf options :real-time))))
  (unwind-protect (apply run process condition options)
    (when (eq (shiftf *run* nil) :told)
      (carefully (note "running" "clock" *clock* "on" nil)))))

(defun tell-of-ending ()
  (when *stream*
    (let ((status sb-sys:*exit-in-progress*))
      (carefully (apply #'note "ending" (and (integerp status) (list "status" status)))))))

(defun attach (package)
  (setf *act-r* package)
  (when *folder*
    (wrap (act-r-symbol :run-sched-queue) #'around-run)
    (wrap (act-r-symbol :run-one-event) #'around-event)
    (push 'tell-of-ending sb-ext:*exit-hooks*)
    (push (lambda () (setf *has-stepped-aside* t)) sb-ext:*save-hooks*)))
