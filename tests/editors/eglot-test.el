;;; -*- lexical-binding: t -*-

(require 'eglot)
(setq eglot-sync-connect t
      eglot-connect-timeout test-patience
      jsonrpc-default-request-timeout test-patience)

;; `eglot-ensure', and the sending of changes, wait for a command loop that batch mode lacks.
(defun test-connect-both ()
  "On a busy machine one server may start 3 seconds after the other, and rass then goes on without it."
  (let ((server (apply #'eglot--connect (eglot--guess-contact))))
    (or (and (eglot-server-capable :definitionProvider)
             (string-search "tensortrail" (or (plist-get (eglot--server-info server) :name) "")))
        (ignore (ignore-errors (eglot-shutdown server))))))

(test-run
 (lambda () (test-wait-for "both servers" #'test-connect-both))
 (lambda ()
   (let ((fix (test-wait-for "the quick fix"
                             (lambda ()
                               (seq-find (lambda (action) (eq t (plist-get action :isPreferred)))
                                         (eglot-code-actions (point) (point) "quickfix"))))))
     (eglot-execute (eglot-current-server) fix)
     (eglot--signal-textDocument/didChange))))
