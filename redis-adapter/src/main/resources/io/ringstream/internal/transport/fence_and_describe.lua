-- Reports the status of replicas. With a fence above 0 it first fences each replica's partition, so that the status is final.
-- Preceded by: replica_state.lua (unpackReplicaState), helpers.lua (UNKNOWN_ENTRY_COUNT, addToReply, checkIncarnation, getReply,
--   hasMoreKeys, nextArgument, nextKey, raiseFence, writeReplicaState), session_helpers.lua (invalidateAllSessions, unbindLease).
--   For a restore, check_backup_marker.lua replaces checkIncarnation.
-- Keys: the sessions hash. Then for each replica: the meta hash, the groups hash, the replica's stream, its staging key.
-- Arguments: the fence, or 0. Then for each replica: its id; 1 if it is unverified; 1 to include the partition's leases.
-- Reply, for each replica: 1 if its stream has the entry count that its state records, or else 0; the millis and offset of its
--   last record and its bytes (all 0 if the count differs); the number of leases, and for each the group id and the lease; the id
--   of its last batch; the highest acknowledged offset.
local MAX_BATCH_ENTRIES = 512
checkIncarnation()
local fence = nextArgument()
local isFencing = fence ~= '0'
if isFencing then invalidateAllSessions() end

-- Returns the millis and offset of the last entry that ends a batch, or nothing.
local function findLastBatch(replicaKey)
  local upperBound = '+'
  for _ = 1, MAX_BATCH_ENTRIES do
    local entry = redis.call('XREVRANGE', replicaKey, upperBound, '-', 'COUNT', 1)[1]
    if not entry then return end
    local entryId, firstField = entry[1], entry[2][1]
    if firstField == 'b' or firstField == '_batch' then
      local millis, offset = string.match(entryId, '(%d+)-(%d+)')
      return tonumber(millis), tonumber(offset)
    end
    upperBound = '(' .. entryId
  end
end

-- If a crash truncates the append-only file inside a transaction, Redis replays the first part of that transaction. A replica can
-- then be under its staging key, have entries that its state does not count, or be in the middle of a trim. The transaction was
-- not acknowledged and no earlier write is missing, so the replica's state is rebuilt from its entries.
local function recoverReplica(metaKey, replicaKey, stagingKey, stateField)
  local wasStaged = redis.call('XLEN', stagingKey) > 0 and redis.call('RENAMENX', stagingKey, replicaKey) == 1
  local millis, offset, bytes, entryCount, batchId, acknowledgedOffset = unpackReplicaState(redis.call('HGET', metaKey, stateField))
  local streamLength = redis.call('XLEN', replicaKey)
  if wasStaged or entryCount == UNKNOWN_ENTRY_COUNT or streamLength > entryCount then
    local lastMillis, lastOffset = findLastBatch(replicaKey)
    if lastMillis and lastOffset ~= offset then millis, offset, batchId = lastMillis, lastOffset, 0 end
    writeReplicaState(metaKey, stateField, millis, offset, bytes, streamLength, batchId, acknowledgedOffset)
  end
end

while hasMoreKeys() do
  local metaKey, groupsKey, replicaKey, stagingKey = nextKey(), nextKey(), nextKey(), nextKey()
  local stateField, isUnverified, includeLeases = 'k' .. nextArgument(), nextArgument() == '1', nextArgument() == '1'
  if isFencing then raiseFence(metaKey, fence) end
  if isUnverified then recoverReplica(metaKey, replicaKey, stagingKey, stateField) end
  local millis, offset, bytes, entryCount, batchId, acknowledgedOffset = unpackReplicaState(redis.call('HGET', metaKey, stateField))
  local isIntact = entryCount == 0 or redis.call('XLEN', replicaKey) == entryCount
  if isIntact then addToReply(1, millis, offset, bytes) else addToReply(0, 0, 0, 0) end
  local groupIdsAndLeases = includeLeases and redis.call('HGETALL', groupsKey) or {}
  addToReply(#groupIdsAndLeases / 2)
  for i = 1, #groupIdsAndLeases, 2 do addToReply(groupIdsAndLeases[i], unbindLease(groupIdsAndLeases[i + 1])) end
  addToReply(batchId, acknowledgedOffset)
end
return getReply()
