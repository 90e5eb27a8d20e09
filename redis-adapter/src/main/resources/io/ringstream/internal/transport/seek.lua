-- Finds, in each of several replicas, the last entry that is neither after a position nor above an offset.
-- Preceded by: helpers.lua (checkIncarnation, hasMoreKeys, nextKey, nextArgument, formatInteger, addToReply, getReply).
-- Keys for each replica: the replica stream.
-- Arguments for each replica: the position's millis and offset; maxOffset; and a time in millis that is not after the entry's.
-- Reply, for each replica: the entry's millis and offset, or 0 and 0 if there is no such entry.
checkIncarnation()

local function findLastEntry(replicaKey, maxId)
  local entry = redis.call('XREVRANGE', replicaKey, maxId, '-', 'COUNT', 1)[1]
  local millis, offset = string.match(entry and entry[1] or '0-0', '(%d+)-(%d+)')
  return tonumber(millis), tonumber(offset)
end

while hasMoreKeys() do
  local replicaKey = nextKey()
  local highMillis, offset = findLastEntry(replicaKey, nextArgument() .. '-' .. nextArgument())
  local maxOffset, lowMillis = tonumber(nextArgument()), tonumber(nextArgument())
  if offset > maxOffset then
    -- Ids sort by time first, so a binary search finds the millisecond in which the offsets exceed maxOffset.
    while lowMillis < highMillis do
      local middleMillis = math.floor((lowMillis + highMillis) / 2)
      local entryMillis, entryOffset = findLastEntry(replicaKey, formatInteger(middleMillis))
      if entryOffset > maxOffset then highMillis = entryMillis else lowMillis = middleMillis + 1 end
    end
    highMillis, offset = findLastEntry(replicaKey, formatInteger(highMillis) .. '-' .. formatInteger(maxOffset))
  end
  addToReply(highMillis, offset)
end
return getReply()
