-- Stores an agent's value with an expiry, deletes expired values, and lists the others. With an empty agent id it only lists.
-- Preceded by: helpers.lua (addToReply, checkIncarnation, formatInteger, getReply, nextArgument, nextKey, nowMillis).
-- Keys: a hash that maps each agent id to "<expiry> <value>".
-- Arguments: the agent id, the TTL in milliseconds (0 deletes the agent's value), the value.
-- Reply, for each unexpired value: the agent id, the value.

-- A longer remaining TTL means that the clock has stepped back. Such a value counts as expired, and a live agent soon renews it.
local MAX_TTL_MILLIS = 600000
checkIncarnation()
local registryKey, agentId, ttlMillis, value = nextKey(), nextArgument(), tonumber(nextArgument()), nextArgument()
local isWrite = agentId ~= ''
local now = nowMillis()
if isWrite then redis.call('HSET', registryKey, agentId, formatInteger(now + ttlMillis) .. ' ' .. value) end
local fieldsAndValues = redis.call('HGETALL', registryKey)
for i = 1, #fieldsAndValues, 2 do
  local storedAgentId = fieldsAndValues[i]
  local expiry, storedValue = string.match(fieldsAndValues[i + 1], '(%d+) (.*)')
  local remainingMillis = tonumber(expiry) - now
  if remainingMillis > 0 and remainingMillis <= MAX_TTL_MILLIS then
    addToReply(storedAgentId, storedValue)
  elseif isWrite then
    redis.call('HDEL', registryKey, storedAgentId)
  end
end
return getReply()
