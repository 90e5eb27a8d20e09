-- Appends one batch to each of several partitions, with the entries as arguments.
-- Preceded by: check_incarnation.lua, replica_state.lua. Followed by append_core.lua, which calls addEntries.
-- Keys, for each batch: meta, replica, size index.
-- Entry arguments: the fields and values of a batch's only entry, or else for each entry a count and that many fields and values.
--   A count of -n stands for n entries with the fields of the previous one, and is followed by their values alone.
local KEYS_PER_BATCH = 3

local function addEntries(keyIndex, argIndex, lastArgIndex, requestedMillis, _, millis, offset, entryCount)
  local call, ARGV, replicaKey = redis.call, ARGV, KEYS[keyIndex + 1]
  if requestedMillis > millis then millis = requestedMillis end
  local id, fieldsAndValues = string.format('%d-%d', millis, offset - entryCount + 1), nil
  if entryCount == 1 then
    call('XADD', replicaKey, id, unpack(ARGV, argIndex, lastArgIndex))
    return millis
  end
  local nextId = string.format('%d-*', millis)
  while argIndex <= lastArgIndex do
    local count = tonumber(ARGV[argIndex])
    if count > 0 then
      fieldsAndValues, argIndex = {unpack(ARGV, argIndex + 1, argIndex + count)}, argIndex + count
      call('XADD', replicaKey, id, unpack(fieldsAndValues))
    end
    for _ = 1, -count do
      for valueIndex = 2, #fieldsAndValues, 2 do
        argIndex = argIndex + 1
        fieldsAndValues[valueIndex] = ARGV[argIndex]
      end
      call('XADD', replicaKey, id, unpack(fieldsAndValues))
    end
    argIndex, id = argIndex + 1, nextId
  end
  return millis
end

