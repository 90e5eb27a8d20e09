-- The functions for a replica's state and size index. They have no keys or arguments of their own.
-- Preceded by: check_incarnation.lua, from which it uses nothing.
-- A replica's state is the field "k<replica id>" of its partition's meta hash. It packs: the last entry id (millis, offset), the
-- bytes ever added, the entry count, the id of the last batch (0 if unknown), and the highest offset that a producer has
-- reported as acknowledged. Clients of storage format 1 write only the first four.
local REPLICA_STATE_FORMAT = '>dddddd'

-- Returns the six numbers of a replica's state. Those that are absent are 0.
local function unpackReplicaState(packed)
  if packed and #packed == 48 then return struct.unpack(REPLICA_STATE_FORMAT, packed) end
  return struct.unpack(REPLICA_STATE_FORMAT, (packed or '') .. string.rep('\0', 48))
end

-- Writes the state of a new, empty replica, so that list_replicas.lua reports it. Its first entry must be added by a later
-- call: if a crash truncated a transaction with both writes, a later start could replay a stream that no cleanup knows of.
local function registerReplica(metaKey, stateField) redis.call('HSET', metaKey, stateField, string.rep('\0', 48)) end

-- Adds an entry to a replica's size index whenever its total bytes cross a multiple of INTERVAL_BYTES. The meta field
-- "x<replica id>" keeps the index listed after a client of storage format 1 has deleted the replica and its state.
local function updateSizeIndex(metaKey, stateField, sizeIndexKey, millis, offset, bytesBefore, bytesAfter)
  local INTERVAL_BYTES = 65536
  if bytesAfter - bytesAfter % INTERVAL_BYTES <= bytesBefore then return end
  if redis.call('XLEN', sizeIndexKey) == 0 then redis.call('HSET', metaKey, 'x' .. string.sub(stateField, 2), '') end
  redis.call('XADD', sizeIndexKey, string.format('%d-%d', millis, offset), 'b', string.format('%d', bytesAfter))
end

