dofile('../configuration')
vim.lsp.config('pyright', { cmd = { 'pyright-langserver', '--stdio' }, filetypes = { 'python' }, root_markers = { '.git' } })
vim.lsp.enable('pyright')

local patience = 1000 * tonumber(vim.env.PATIENCE_SECONDS)

local function wait_for(what, find)
  assert(vim.wait(patience, function() return find() and true or false end, 20), 'timed out waiting for ' .. what)
  return find()
end

local function diagnostic(source, line)
  return vim.iter(vim.diagnostic.get(0, { lnum = line })):find(function(found) return found.source == source end)
end

vim.cmd.edit('model.py')
local ours = wait_for('our diagnostic', function() return diagnostic('tensortrail', 3) end)
local seen = {
  code = ours.code,
  underlined = vim.api.nvim_buf_get_text(0, ours.lnum, ours.col, ours.end_lnum, ours.end_col, {})[1],
  other = wait_for("pyright's diagnostic", function() return diagnostic('Pyright', 4) end).message,
}

vim.api.nvim_win_set_cursor(0, { ours.lnum + 1, ours.col - 3 })
vim.lsp.buf.hover()
local float = wait_for('the hover', function() return vim.b.lsp_floating_preview end)
seen.hover = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(float), 0, -1, false), '\n')

vim.api.nvim_win_set_cursor(0, { ours.lnum + 1, ours.col })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for('the diagnostic to clear', function() return vim.bo.modified and not diagnostic('tensortrail', 3) end)
vim.cmd.write()
vim.fn.writefile({ vim.json.encode(seen) }, '../seen.json')
