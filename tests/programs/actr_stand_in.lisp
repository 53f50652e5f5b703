;;; Our own stand-in for ACT-R's scheduler, with only the names that the probe looks for. It runs fixed events.

(pushnew :act-r *features*)

(defstruct (act-r-event (:constructor event (mstime module action &key params details (output t))))
  mstime module action params details output model)

(defun act-r-break-event-p (event) (declare (ignore event)) nil)
(defun meta-p-time-function (process) (declare (ignore process)) 'get-internal-real-time)

(defun run-one-event (process event)
  (declare (ignore process))
  (when (eq (act-r-event-module event) :declarative)
    (sleep 0.2))
  (format t "~a ~a~%" (act-r-event-mstime event) (act-r-event-action event)))

(defun run-sched-queue (process events &key real-time)
  (declare (ignore real-time))
  (dolist (event events (length events))
    (run-one-event process event)))

(defun run ()
  (run-sched-queue
   nil
   (list (event 0 :procedural 'conflict-resolution)
         (event 0 :procedural 'tidy-up :output nil)
         (event 50 :procedural 'production-fired :params '(answer))
         (event 50 :motor 'press :details (format nil "PRESS-KEY KEY \"~c\"" (code-char 233)))
         (event 50 :declarative 'start-retrieval)
         (event 200 :motor 'preparation-complete)
         (event 250 :motor 'initiation-complete)
         (event 350 :motor 'finish-movement))))
