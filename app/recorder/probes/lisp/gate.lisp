;;; Holds ACT-R before an event, for as long as the recorder says.

(in-package :clockscope)

(defstruct pass gate lane from until delay pace-wall pace-time pace-rate)

(defconstant +answer+ 64 "Where the one answer that we use is.")

(defvar *pass* nil)
(defvar *tickets* 0)

(defun gate ()
  (sb-sys:sap-ref-8 *control* 0))

(defun sleep-until (is-over)
  (loop with looked = (now)
        for nap = 5e-5 then (min 1e-3 (* nap 1.25))
        until (funcall is-over)
        do (when (> (- (now) looked) 100000000)
             (check-recorder)
             (setf looked (now)))
           (sleep nap)))

(defun read-pass (lane)
  (flet ((whole (index) (sb-sys:signed-sap-ref-64 *stream* (+ +answer+ (* 8 index))))
         (real (index) (sb-sys:sap-ref-double *stream* (+ +answer+ (* 8 index)))))
    (make-pass :gate (ldb (byte 8 0) (whole 0)) :lane (if (logbitp 8 (whole 0)) :all lane)
               :from (real 1) :until (real 2) :delay (whole 3)
               :pace-wall (whole 4) :pace-time (real 5) :pace-rate (real 6))))

(defun ask (lane time)
  (let ((ticket (1+ (ash (incf *tickets*) 8))))
    (flet ((is-answered () (= ticket (sb-sys:sap-ref-64 *stream* (+ +answer+ 56)))))
      (write-event :arrive +ticks+ lane time time 0 (sb-unix:unix-getpid) ticket)
      (sleep-until (lambda () (or (is-answered) (zerop (gate)))))
      (sb-thread:barrier (:read))
      (and (is-answered) (read-pass lane)))))

(defun covers (pass lane time)
  (and pass
       (= (pass-gate pass) (gate))
       (member (pass-lane pass) (list :all lane))
       (<= (pass-from pass) (float time 1d0))
       (< (float time 1d0) (pass-until pass))))

(defun pass-gate-at (lane time)
  "Returns when the step may begin, with the seconds that it is to take longer."
  (loop
    (when (or (zerop (gate))
              (not (or (covers *pass* lane time) (setf *pass* (ask lane time)))))
      (return 0))
    (let ((due (if (plusp (pass-pace-rate *pass*))
                   (+ (pass-pace-wall *pass*) (round (* (- time (pass-pace-time *pass*)) (pass-pace-rate *pass*))))
                   0)))
      (when (< (now) due)
        (write-event :arrive (logior +ticks+ 1) lane time time 0 (sb-unix:unix-getpid) 0)
        (sleep-until (lambda () (or (>= (now) due) (/= (gate) (pass-gate *pass*))))))
      (when (>= (now) due)
        ;; So that it asks again if its time goes back, as it does after a reset.
        (setf (pass-from *pass*) (float time 1d0))
        (return (/ (pass-delay *pass*) 1d9))))))
