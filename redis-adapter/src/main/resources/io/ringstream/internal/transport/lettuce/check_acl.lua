#!lua flags=no-writes,allow-stale
-- Checks command lines against the current user's ACL, without running them. No fragment precedes this script.
-- Keys: none.
-- Arguments: command lines, each a command and its arguments separated by spaces.
-- Reply: the command name of each line that is denied, or that the server does not know.
local deniedCommands = {}
for _, commandLine in ipairs(ARGV) do
  local tokens = {}
  for token in string.gmatch(commandLine, '%S+') do tokens[#tokens + 1] = token end
  local commandExists, isAllowed = pcall(redis.acl_check_cmd, unpack(tokens))
  if not (commandExists and isAllowed) then deniedCommands[#deniedCommands + 1] = tokens[1] end
end
return deniedCommands
