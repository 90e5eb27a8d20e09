-- Deletes a bounded number of entries at or before a partition's log start, which a committed cluster state has recorded.
-- Preceded by: replica_state.lua (unpackReplicaState), helpers.lua (UNKNOWN_ENTRY_COUNT, addToReply, checkIncarnation,
--   formatInteger, getReply, hasMoreKeys, nextArgument, nextKey, writeReplicaState).
-- Keys, for each replica: its partition's meta hash, the replica, its size index.
-- Arguments, for each replica: its id, the millis and offset of the log start.
-- Reply, for each replica: 1 if entries may remain to be deleted, or else 0.
local MAX_DELETED_ENTRIES = 5000
checkIncarnation()
while hasMoreKeys() do
  local metaKey, replicaKey, sizeIndexKey, stateField = nextKey(), nextKey(), nextKey(), 'k' .. nextArgument()
  local startMillis, startOffset = nextArgument(), nextArgument()
  local firstRetainedId = startMillis .. '-' .. formatInteger(startOffset + 1)
  local endMillis, endOffset, totalBytes, entryCount, lastBatchId, acknowledgedOffset =
    unpackReplicaState(redis.call('HGET', metaKey, stateField))
  local function writeEntryCount(count)
    writeReplicaState(metaKey, stateField, endMillis, endOffset, totalBytes, count, lastBatchId, acknowledgedOffset)
  end

  if entryCount > 0 then writeEntryCount(UNKNOWN_ENTRY_COUNT) end
  -- Only an approximate trim accepts a limit. The exact one runs once few entries are left to delete.
  local deletedCount = redis.call('XTRIM', replicaKey, 'MINID', '~', firstRetainedId, 'LIMIT', MAX_DELETED_ENTRIES)
  local hasMore = deletedCount > MAX_DELETED_ENTRIES / 2
  if not hasMore then deletedCount = deletedCount + redis.call('XTRIM', replicaKey, 'MINID', firstRetainedId) end
  if entryCount > 0 then writeEntryCount(math.max(0, entryCount - deletedCount)) end

  -- Readers compute sizes from the last index entry at or before the log start, so that entry is retained.
  local indexEntry = redis.call('XREVRANGE', sizeIndexKey, startMillis .. '-' .. startOffset, '-', 'COUNT', 1)[1]
  if indexEntry then redis.call('XTRIM', sizeIndexKey, 'MINID', indexEntry[1]) end
  addToReply(hasMore and 1 or 0)
end
return getReply()
