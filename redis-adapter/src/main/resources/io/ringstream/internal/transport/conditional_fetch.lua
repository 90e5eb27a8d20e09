-- Returns the new entries of those replicas whose length differs from the length that the caller knows. A caught-up reader runs
-- this before each blocking read, so an unchanged replica costs one key and one XLEN, and the script includes no other helpers.
-- A trim and an append that cancel out hide the append, so the caller also runs fetch.lua periodically.
-- Preceded by: read_entries.lua (appendEntries, checkReadIncarnation).
-- Keys: the marker, then one replica stream each.
-- Arguments: the run id and the expected incarnation; maxEntries for each replica; maxBytes for all entries together, which only
--   the reply's first entry may exceed; and one string that packs, for each replica, its known length (-1 if unknown) and the
--   millis and offset after which to read.
-- Reply, for each replica of another length: its index from 0; its length; its entries as in read_entries.lua; and 1 if more
--   entries may follow, or else 0.
local KEYS, call, unpackNumbers = KEYS, redis.call, struct.unpack
local maxEntries, remainingBytes, packedReplicas = tonumber(ARGV[3]), tonumber(ARGV[4]), ARGV[5]
local PACKED_REPLICA_BYTES = 24
local reply = {}

for replicaIndex = 0, #KEYS - 2 do
  local replicaKey = KEYS[replicaIndex + 2]
  local knownLength, millis, offset = unpackNumbers('>ddd', packedReplicas, 1 + PACKED_REPLICA_BYTES * replicaIndex)
  local length = call('XLEN', replicaKey)
  if length ~= knownLength then
    reply[#reply + 1] = replicaIndex
    reply[#reply + 1] = length
    local entryLimit, entryCount, excludedBytes = remainingBytes > 0 and maxEntries or 0, nil, nil
    remainingBytes, entryCount, excludedBytes = appendEntries(
        reply, 'XRANGE', replicaKey, string.format('(%d-%d', millis, offset), '+', nil, entryLimit, remainingBytes)
    -- Lua copies every entry that it measures, so no further replica is read after one entry did not fit.
    if excludedBytes > 0 then remainingBytes = 0 end
    reply[#reply + 1] = (excludedBytes > 0 or entryCount == entryLimit) and 1 or 0
  end
end
checkReadIncarnation(reply)
return reply
