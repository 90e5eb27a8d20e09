-- Counts the entries of an ordinary stream that fit in one reply: at least one, if the range has any. It writes nothing, and no
-- fragment precedes it. It runs on Redis 5, which has no exclusive bounds, so each read after the first repeats one entry.
-- Keys: the stream.
-- Arguments: XRANGE or XREVRANGE, its start id and its end id, the maximum entry count, the maximum bytes, and the bytes of
--   overhead to count for each field name and each value.
-- Reply: the entry count, and the id of the last entry.
local MAX_ENTRIES_PER_READ = 8
local command, lastId, endId = ARGV[1], ARGV[2], ARGV[3]
local maxCount, maxBytes, overheadBytes = tonumber(ARGV[4]), tonumber(ARGV[5]), tonumber(ARGV[6])
local count, totalBytes, largestEntryBytes, newCount, repeatedCount = 0, 0, 1, 1, 0
repeat
  local requestedCount = newCount + repeatedCount
  local entries = redis.call(command, KEYS[1], lastId, endId, 'COUNT', requestedCount)
  for entryIndex = repeatedCount + 1, #entries do
    local fieldsAndValues, entryBytes = entries[entryIndex][2], 0
    for index = 1, #fieldsAndValues do entryBytes = entryBytes + #fieldsAndValues[index] + overheadBytes end
    if count > 0 and totalBytes + entryBytes > maxBytes then return {count, lastId} end
    count, totalBytes, lastId = count + 1, totalBytes + entryBytes, entries[entryIndex][1]
    if entryBytes > largestEntryBytes then largestEntryBytes = entryBytes end
  end
  repeatedCount = 1
  newCount = math.min(MAX_ENTRIES_PER_READ, maxCount - count, math.floor((maxBytes - totalBytes) / largestEntryBytes))
until #entries < requestedCount or newCount < 1
return {count, lastId}
