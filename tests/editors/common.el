;;; What both Emacs tests do, through Flymake.  -*- lexical-binding: t -*-

(require 'flymake)

(defconst test-patience (string-to-number (getenv "PATIENCE_SECONDS")))

(defun test-wait-for (what find)
  (let ((deadline (+ (float-time) test-patience)) found)
    (while (not (setq found (funcall find)))
      (when (> (float-time) deadline)
        (dolist (log (match-buffers "events\\|stderr\\|lsp-log"))
          (message "%s" (with-current-buffer log (buffer-string))))
        (error "Timed out waiting for %s" what))
      (accept-process-output nil 0.05))
    found))

(defun test-diagnostic (line &optional text)
  (when flymake-mode
    (flymake-start)) ; it does not start by itself in a buffer that no window shows
  (seq-find (lambda (diagnostic)
              (and (= line (line-number-at-pos (flymake-diagnostic-beg diagnostic)))
                   (string-search (or text "") (flymake-diagnostic-text diagnostic))))
            (flymake-diagnostics)))

(defun test-run (connect fix)
  "Open model.py, CONNECT, and call FIX with point on our diagnostic."
  (load (expand-file-name "../configuration") nil t t)
  (find-file "model.py")
  (remove-hook 'flymake-diagnostic-functions #'python-flymake t) ; it would pass for the other server
  (funcall connect)
  (let* ((other (test-wait-for "the other server" (lambda () (test-diagnostic 5 "undefined"))))
         (ours (test-wait-for "our diagnostic" (lambda () (test-diagnostic 4 "line 3"))))
         (start (flymake-diagnostic-beg ours))
         (seen (list :underlined (buffer-substring-no-properties start (flymake-diagnostic-end ours))
                     :other (flymake-diagnostic-text other))))
    (goto-char start)
    (funcall fix)
    (test-wait-for "the diagnostic to clear" (lambda () (not (test-diagnostic 4 "line 3"))))
    (save-buffer)
    (with-temp-file "../seen.json"
      (insert (json-serialize seen)))
    (kill-emacs 0)))
