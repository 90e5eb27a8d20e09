-- Describes the server, whichever cluster it belongs to. It writes nothing, but lacks the no-writes flag so that a Redis replica
-- rejects it.
-- Preceded by: helpers.lua (addToReply, getReply, isMarkerCurrent, nextArgument, nextKey, nowMillis, readMarker).
-- Keys: the state hash, the canary hash, and a key that never exists. The last one makes this call fail while the node's hash slot
--   is migrating, as appends and reads do, so that a lasting migration evicts the node.
-- Arguments: 1 to include the cluster state in the reply, or else 0.
-- Reply: the time in milliseconds, the run id, the marker, maxmemory_policy, used_memory, maxmemory, the state's version, the
--   state, and three flags (1 or 0): this user can run the commands of append_staged.lua; the marker is current; the server
--   dropped transactions when it loaded its append-only file (see write_canary.lua).
local stateKey, canaryKey, includeState = nextKey(), nextKey(), nextArgument() == '1'
local marker = readMarker()
addToReply(nowMillis(), ARGV[1], marker or '')

local memoryInfo = redis.call('INFO', 'memory')
addToReply(string.match(memoryInfo, 'maxmemory_policy:([%w-]+)') or '')
addToReply(string.match(memoryInfo, 'used_memory:(%d+)') or '0', string.match(memoryInfo, 'maxmemory:(%d+)') or '0')
addToReply(redis.call('HGET', stateKey, 'version') or '0', includeState and redis.call('HGET', stateKey, 'chosen') or '')

-- acl_check_cmd raises an error for a command that has been renamed.
local commandsExist, commandsAllowed = pcall(function()
  local isAllowed = redis.acl_check_cmd
  return isAllowed('MULTI') and isAllowed('EXEC')
      and isAllowed('XSETID', stateKey, '1-1') and isAllowed('RENAMENX', stateKey, stateKey)
end)
addToReply(commandsExist and commandsAllowed and 1 or 0)
addToReply(marker and isMarkerCurrent(marker) and 1 or 0)

local counts = redis.call('HMGET', canaryKey, 'transaction', 'direct')
local transactionCount, directCount = tonumber(counts[1] or 0), tonumber(counts[2] or 0)
addToReply(directCount > transactionCount and 1 or 0)
return getReply()
