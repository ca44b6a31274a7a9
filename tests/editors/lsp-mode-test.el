;;; -*- lexical-binding: t -*-

(setq lsp-client-packages '(lsp-pylsp)
      lsp-pylsp-plugins-pyflakes-enabled t
      lsp-auto-guess-root t
      lsp-diagnostics-provider :flymake
      lsp-enable-snippet nil
      lsp-headerline-breadcrumb-enable nil
      lsp-debounce-full-sync-notifications nil
      lsp-response-timeout test-patience)
;; A package manager would autoload these.
(mapc #'require '(lsp-mode lsp-completion lsp-diagnostics lsp-lens lsp-modeline))
;; Its Flymake backend otherwise reports only to the first call, and when a server speaks.
(advice-add 'flymake-start :before (lambda (&rest _) (setq lsp-diagnostics--flymake-report-fn nil)))

(test-run
 #'lsp
 (lambda ()
   (lsp-execute-code-action
    (seq-find (lambda (action) (lsp-get action :isPreferred)) (lsp-code-actions-at-point)))))
