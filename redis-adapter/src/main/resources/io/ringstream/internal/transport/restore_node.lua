-- Makes the server a node of a restored cluster. It replaces the cluster state and the marker, and deletes the Paxos votes and the
-- original agents' keys. The marker is written last, so that a partly replayed transaction leaves a server that is restored again.
-- Preceded by: check_incarnation.lua (FORMAT_2_PREFIX), helpers.lua (nextArgument, nextKey),
--   check_backup_marker.lua (checkIncarnation).
-- Keys: the state hash, the agents hash, the missing streams hash, the sessions hash.
-- Arguments: the state's version, the encoded state, the original cluster's id, the storage format, the new marker.
-- Reply: empty.
checkIncarnation()
local stateKey, version, state, sourceClusterId = nextKey(), nextArgument(), nextArgument(), nextArgument()
local prefix, marker = nextArgument() == '2' and FORMAT_2_PREFIX or '', nextArgument()
redis.call('HSET', stateKey, 'version', version, 'chosen', state, 'source', sourceClusterId)
redis.call('HDEL', stateKey, 'promised', 'ballot', 'base', 'proposal')
redis.call('DEL', nextKey(), nextKey(), nextKey())
redis.call('SET', KEYS[1], prefix .. marker)
return {}
