-- Edits the open script through Neovim's own client, and prints what that makes of the server and of the syntax file.
local function say(...) io.stdout:write(table.concat({ ... }, " "), "\n") end
local function ask(method, parameters)
  local _, answer = next(vim.lsp.buf_request_sync(0, "textDocument/" .. method, parameters, 300000))
  return answer.result
end
local function at(line, character)
  return { textDocument = vim.lsp.util.make_text_document_params(), position = { line = line, character = character } }
end
local function wait_for_diagnostics(count)
  assert(vim.wait(300000, function() return #vim.diagnostic.get(0) == count end))
end

local client = vim.lsp.start_client({ cmd = { "stap", "--language-server", "-r", os.getenv("RELEASE") } })
vim.lsp.buf_attach_client(0, client)
wait_for_diagnostics(1)
local problem = vim.diagnostic.get(0)[1]
say("marked:", vim.fn.getline(problem.lnum + 1):sub(problem.col + 1, problem.end_col))

local range = { start = { line = 1, character = 0 }, ["end"] = { line = 2, character = 0 } }
local actions = ask("codeAction", { textDocument = at(0, 0).textDocument, range = range, context = { diagnostics = {} } })
vim.lsp.util.apply_workspace_edit(actions[1].edit, "utf-16")
wait_for_diagnostics(0)
say("mended:" .. vim.fn.getline(2))
say("completed:", ask("completion", at(2, 20)).items[1].label)
say("hover:", ask("hover", at(1, 19)).contents.value:match("[^\n]*"))

say("type:", vim.bo.filetype)
for _, place in ipairs({ { 1, 1 }, { 2, 12 }, { 3, 11 }, { 4, 3 } }) do
  say(vim.fn.synIDattr(vim.fn.synID(place[1], place[2], 1), "name"))
end
vim.lsp.stop_client(client)
