-- Appends entries to a replica under the ids that they already have, to fill a follower's gap or a new replica. It skips the
-- entries that the replica has. It appends nothing if they would leave a gap, and only registers a replica that does not exist.
-- Preceded by: replica_state.lua (registerReplica, unpackReplicaState, updateSizeIndex), helpers.lua (checkIncarnation,
--   nextArgument, nextKey, skipArguments, writeReplicaState).
-- Keys: the partition's meta hash, the replica, its size index.
-- Arguments: the replica id; a guard field of the meta hash and its greatest allowed value ("fence" and a segment id, or "swept"
--   and a state version); the batch id of the last entry, or 0; the millis and offset that precede the entries; the entry count.
--   Then for each entry: its millis, its offset, the count of its fields and values, and those.
-- Reply: 1, or 0 if the guard field exceeds the allowed value; then the millis and offset of the replica's last entry.
checkIncarnation()

-- Appends the entry whose fields and values are ARGV[firstIndex] to ARGV[lastIndex], and returns their size in bytes.
local function addEntry(replicaKey, millis, offset, firstIndex, lastIndex)
  redis.call('XADD', replicaKey, string.format('%d-%d', millis, offset), unpack(ARGV, firstIndex, lastIndex))
  local entryBytes = 0
  for index = firstIndex, lastIndex do entryBytes = entryBytes + #ARGV[index] end
  return entryBytes
end

local metaKey, replicaKey, sizeIndexKey = nextKey(), nextKey(), nextKey()
local stateField, guardField = 'k' .. nextArgument(), nextArgument()
local maxGuardValue, lastBatchId = tonumber(nextArgument()), tonumber(nextArgument())
local guardValue, packedState = unpack(redis.call('HMGET', metaKey, guardField, stateField))
if tonumber(guardValue or 0) > maxGuardValue then return {0, 0, 0} end

local endMillis, endOffset, totalBytes, entryCount, _, acknowledgedOffset = unpackReplicaState(packedState)
local function isAfterEnd(millis, offset) return millis > endMillis or (millis == endMillis and offset > endOffset) end

if isAfterEnd(tonumber(nextArgument()), tonumber(nextArgument())) then return {1, endMillis, endOffset} end
if not packedState then
  registerReplica(metaKey, stateField)
  return {1, endMillis, endOffset}
end

local initialEntryCount = entryCount
for _ = 1, tonumber(nextArgument()) do
  local millis, offset = tonumber(nextArgument()), tonumber(nextArgument())
  local firstIndex, lastIndex = skipArguments(tonumber(nextArgument()))
  if isAfterEnd(millis, offset) then
    local bytesBefore = totalBytes
    totalBytes = totalBytes + addEntry(replicaKey, millis, offset, firstIndex, lastIndex)
    updateSizeIndex(metaKey, stateField, sizeIndexKey, millis, offset, bytesBefore, totalBytes)
    endMillis, endOffset, entryCount = millis, offset, entryCount + 1
  end
end
if entryCount > initialEntryCount then
  writeReplicaState(metaKey, stateField, endMillis, endOffset, totalBytes, entryCount, lastBatchId, acknowledgedOffset)
end
return {1, endMillis, endOffset}
