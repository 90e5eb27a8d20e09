-- Starts a read that is bounded in bytes. For each replica it returns either points of the size index, from which the caller
-- derives a bounded XRANGE, or entries. Lua copies the bytes of every entry, so the caller requests entries only where there are
-- few, or where the index has no usable point. read_entries.lua says how the incarnation is checked.
-- Preceded by: replica_state.lua (unpackReplicaState), helpers.lua (nextArgument, addToReply, getReply),
--   read_entries.lua (appendEntries, checkReadIncarnation).
-- Arguments: 1 for newest first; the id at which the range ends, in XRANGE syntax; maxEntries and maxPoints for each replica;
--   and maxBytes for all entries together, which only the reply's first entry may exceed.
-- Keys for each replica: the meta hash, the replica stream, the size index.
-- Arguments for each replica: its state field; then, packed, the millis and offset at which the read starts, and
--   inlineLimitBytes. Entries are returned if the replica's cumulative bytes are at most inlineLimitBytes.
-- Reply, for each replica except those with no entry after the start of a forward read: its index from 0; the millis and offset
--   of its end, its cumulative bytes and its entry count; the number of points, and each point's id and cumulative bytes; its
--   entries as in read_entries.lua; and the size of the entry that maxBytes excluded, or 0.
local KEYS, call, unpackNumbers, reply = KEYS, redis.call, struct.unpack, getReply()
local reverse, rangeEndId = nextArgument() == '1', nextArgument()
local maxEntries, maxPoints, remainingBytes = tonumber(nextArgument()), tonumber(nextArgument()), tonumber(nextArgument())

local function formatId(millis, offset) return string.format('%d-%d', millis, offset) end

local function appendPoint(id, cumulativeBytes)
  reply[#reply + 1] = id
  reply[#reply + 1] = cumulativeBytes
end

-- In the order of reading, the first point is at or before startId, and no point of the index is omitted between the first and
-- the last. The start and the end of the replica count as points. Points after replicaEndId are ignored.
local function appendPoints(sizeIndexKey, startId, replicaEndId, replicaBytes)
  local countIndex, points = #reply + 1, nil
  reply[countIndex] = 0
  if reverse then
    local anchor = call('XRANGE', sizeIndexKey, startId, replicaEndId, 'COUNT', 1)[1]
    appendPoint(anchor and anchor[1] or replicaEndId, anchor and anchor[2][2] or replicaBytes)
    points = call('XREVRANGE', sizeIndexKey, anchor and startId or replicaEndId, '-', 'COUNT', maxPoints)
  else
    local anchor = call('XREVRANGE', sizeIndexKey, startId, '-', 'COUNT', 1)[1]
    appendPoint(anchor and anchor[1] or '0-0', anchor and anchor[2][2] or 0)
    points = call('XRANGE', sizeIndexKey, '(' .. startId, replicaEndId, 'COUNT', maxPoints)
  end
  for i = 1, #points do appendPoint(points[i][1], points[i][2][2]) end
  if #points < maxPoints then appendPoint(reverse and '0-0' or replicaEndId, reverse and 0 or replicaBytes) end
  reply[countIndex] = (#reply - countIndex) / 2
end

-- Appends the entries, and then the size of the entry that remainingBytes excluded.
local function appendInlineEntries(replicaKey, startId, replicaEndId)
  local _, excludedBytes
  remainingBytes, _, excludedBytes = appendEntries(
      reply, reverse and 'XREVRANGE' or 'XRANGE', replicaKey, reverse and startId or '(' .. startId, rangeEndId,
      not reverse and replicaEndId, maxEntries, remainingBytes)
  reply[#reply + 1] = excludedBytes
end

for replicaIndex = 0, (#KEYS - 1) / 3 - 1 do
  local keyIndex = 2 + 3 * replicaIndex
  local endMillis, endOffset, replicaBytes, entryCount = unpackReplicaState(call('HGET', KEYS[keyIndex], nextArgument()))
  local millis, offset, inlineLimitBytes = unpackNumbers('>ddd', nextArgument())
  if reverse or endMillis > millis or (endMillis == millis and endOffset > offset) then
    local startId, replicaEndId = formatId(millis, offset), formatId(endMillis, endOffset)
    addToReply(replicaIndex, endMillis, endOffset, replicaBytes, entryCount)
    if replicaBytes <= inlineLimitBytes and remainingBytes > 0 then
      addToReply(0)
      appendInlineEntries(KEYS[keyIndex + 1], startId, replicaEndId)
    else
      appendPoints(KEYS[keyIndex + 2], startId, replicaEndId, replicaBytes)
      addToReply(0, 0)
    end
  end
end
checkReadIncarnation(reply)
return reply
