-- Appends large batches without passing their bytes through Lua, which hashes every string.
-- Preceded by: check_incarnation.lua, replica_state.lua. Followed by append_core.lua, which calls addEntries.
-- Keys, for each batch: meta, replica, size index, staging key.
--
-- The script is the first command of a transaction. It accepts a batch by renaming the replica to its staging key. For every batch
-- there follow `XADD <staging key> NOMKSTREAM <millis>-*` per entry and `RENAMENX <staging key> <replica>`, which do nothing for a
-- batch that it rejected. They are plain commands because a server may refuse a script in the middle of a transaction.
-- A crash can truncate the append-only file inside the transaction, and a later start then leaves the replica under its staging
-- key. Each replica has its own, so no other is affected, and fence_and_describe.lua renames it back.
local KEYS_PER_BATCH = 4
if not redis.acl_check_cmd('MULTI') then error({err = 'NOPERM this user may not run MULTI'}) end

-- Only a partition's first batch in this call may be accepted. Otherwise the XADDs of a rejected one would run in its place.
local firstKeyIndexByMetaKey = {}
for keyIndex = #KEYS - KEYS_PER_BATCH + 1, 3, -KEYS_PER_BATCH do firstKeyIndexByMetaKey[KEYS[keyIndex]] = keyIndex end

-- The XADDs use requestedMillis, so it must satisfy endMillis <= requestedMillis <= maxMillis.
local function addEntries(keyIndex, _, _, requestedMillis, endMillis, maxMillis, offset, entryCount)
  local call, replicaKey, stagingKey = redis.call, KEYS[keyIndex + 1], KEYS[keyIndex + 3]
  if firstKeyIndexByMetaKey[KEYS[keyIndex]] ~= keyIndex or requestedMillis < endMillis or requestedMillis > maxMillis
      or call('XLEN', replicaKey) == 0 then
    return nil
  end
  call('XSETID', replicaKey, string.format('%d-%d', requestedMillis, offset - entryCount))
  return call('RENAMENX', replicaKey, stagingKey) == 1 and requestedMillis
end

