;;; -*- lexical-binding: t -*-

(require 'eglot)
(setq eglot-sync-connect test-patience
      eglot-connect-timeout test-patience
      jsonrpc-default-request-timeout test-patience)

(test-run
 ;; `eglot-ensure', and the sending of changes, wait for a command loop that batch mode lacks.
 (lambda () (apply #'eglot--connect (eglot--guess-contact)))
 (lambda ()
   (let ((fix (test-wait-for "the quick fix"
                             (lambda ()
                               (seq-find (lambda (action) (eq t (plist-get action :isPreferred)))
                                         (eglot-code-actions (point) (point) "quickfix"))))))
     (eglot-execute (eglot-current-server) fix)
     (eglot--signal-textDocument/didChange))))
