-- Sets the marker's incarnation to "removed", and deletes the agent registry. The cluster state stays, so that a client with a
-- stale node list still finds the cluster.
-- Preceded by: helpers.lua (checkIncarnation, nextKey).
-- Keys: the agents hash.
-- Arguments: none.
-- Reply: empty.
checkIncarnation()
redis.call('DEL', nextKey())
redis.call('SET', KEYS[1], string.match(redis.call('GET', KEYS[1]), '%S+') .. ' removed')
return {}
