-- Lists the replicas and leases that the node stores for each partition. It also deletes expired producer states, and the
-- notification stream if no client has enabled notifications for NOTIFICATION_IDLE_MILLIS.
-- Preceded by: helpers.lua (addToReply, checkIncarnation, getReply, hasMoreKeys, nextArgument, nextKey, nowMillis).
-- Keys: the notification stream, the key with the time at which notifications were last enabled. Then for each partition: its
--   meta hash, its groups hash.
-- Arguments: the time to live of a producer state, in milliseconds.
-- Reply, for each partition: the replica count, the replica ids, the lease count, the leases' group ids.
local NOTIFICATION_IDLE_MILLIS = 60000
checkIncarnation()
local now, notificationStreamKey, notificationsEnabledKey = nowMillis(), nextKey(), nextKey()
if math.abs(now - tonumber(redis.call('GET', notificationsEnabledKey) or now)) > NOTIFICATION_IDLE_MILLIS then
  redis.call('DEL', notificationStreamKey, notificationsEnabledKey)
end

local function addListToReply(values)
  addToReply(#values)
  for index = 1, #values do addToReply(values[index]) end
end

local minProducerMillis = now - tonumber(nextArgument())
while hasMoreKeys() do
  local metaKey, groupsKey = nextKey(), nextKey()
  local replicaIds, isListed = {}, {}
  local fieldsAndValues = redis.call('HGETALL', metaKey)
  for index = 1, #fieldsAndValues, 2 do
    local field, value = fieldsAndValues[index], fieldsAndValues[index + 1]
    -- A field's prefix is "k" for a replica's state, "x" for a size index, and "w" for a producer's state.
    local prefix = string.sub(field, 1, 1)
    if prefix == 'k' or prefix == 'x' then
      local replicaId = string.sub(field, 2)
      if not isListed[replicaId] then replicaIds[#replicaIds + 1], isListed[replicaId] = replicaId, true end
    elseif prefix == 'w' then
      local lastBatchMillis = select(3, struct.unpack('>dddd', value))
      if lastBatchMillis < minProducerMillis then redis.call('HDEL', metaKey, field) end
    end
  end
  addListToReply(replicaIds)
  addListToReply(redis.call('HKEYS', groupsKey))
end
return getReply()
