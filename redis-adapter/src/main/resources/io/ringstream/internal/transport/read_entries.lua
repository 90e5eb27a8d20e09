-- Precedes fetch.lua and conditional_fetch.lua. It takes no keys or arguments of its own. For those scripts ARGV[2] is the
-- incarnation from which entries must come, without the cluster id, or is empty if any incarnation may supply them.
-- XRANGE limits only the number of entries, so this reads one entry at a time and stops at a limit in bytes.
local ARRAY_OVERHEAD_BYTES = 48
local replyHasEntry = false

-- Fails unless the server is the incarnation ARGV[2]. Only a call that has something to return pays for the check.
local function checkReadIncarnation(reply)
  local incarnation, runId = ARGV[2], ARGV[1]
  if #reply == 0 or incarnation == '' then return end
  local marker = redis.call('GET', KEYS[1]) or ''
  if string.sub(marker, -#incarnation - 1) ~= ' ' .. incarnation or string.sub(marker, -#runId) ~= runId then
    error({err = 'INCARNATION_MISMATCH the server is not the expected incarnation'})
  end
end

-- Appends to reply the number of entries, and for each entry its id, the number of its fields and values, and those.
-- command is XRANGE or XREVRANGE, and startId and endId are its bounds. lastId, if given, is known to be the range's last entry.
-- Only the first entry of the whole reply may exceed remainingBytes.
-- Returns the new remainingBytes, the number of entries, and the size of the entry that remainingBytes excluded, or 0.
local function appendEntries(reply, command, replicaKey, startId, endId, lastId, maxEntries, remainingBytes)
  local countIndex = #reply + 1
  local replyLength, entryCount, excludedBytes = countIndex, 0, 0
  reply[countIndex] = 0
  while entryCount < maxEntries do
    local entry = redis.call(command, replicaKey, startId, endId, 'COUNT', 1)[1]
    if not entry then break end
    local id, fieldsAndValues, entryBytes = entry[1], entry[2], 0
    for i = 1, #fieldsAndValues do entryBytes = entryBytes + #fieldsAndValues[i] + ARRAY_OVERHEAD_BYTES end
    if replyHasEntry and entryBytes > remainingBytes then
      excludedBytes = entryBytes
      break
    end
    reply[replyLength + 1] = id
    reply[replyLength + 2] = #fieldsAndValues
    for i = 1, #fieldsAndValues do reply[replyLength + 2 + i] = fieldsAndValues[i] end
    replyLength, entryCount = replyLength + 2 + #fieldsAndValues, entryCount + 1
    remainingBytes, replyHasEntry = remainingBytes - entryBytes, true
    if id == lastId then break end
    startId = '(' .. id
  end
  reply[countIndex] = entryCount
  return remainingBytes, entryCount, excludedBytes
end

