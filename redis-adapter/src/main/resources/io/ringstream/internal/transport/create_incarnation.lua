-- The function that names an incarnation. It has no keys or arguments of its own.
-- Preceded by: check_incarnation.lua (findInfoField, readReplicaInputBytes).

-- Returns "<time>+<kept or empty>+<master_replid2>+<total_net_repl_input_bytes>:<run id>", where "kept" means `hasMarker`.
local function createIncarnation(hasMarker)
  local time, previousReplicationId = redis.call('TIME'), findInfoField(redis.call('INFO', 'replication'), 'master_replid2:')
  return string.format('%s.%s+%s+%s+%s:%s',
      time[1], time[2], hasMarker and 'kept' or 'empty', previousReplicationId, readReplicaInputBytes(), ARGV[1])
end

