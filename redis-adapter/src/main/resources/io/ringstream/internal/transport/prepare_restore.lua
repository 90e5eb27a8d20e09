-- Reads what a restore needs beyond describe_node.lua. It writes nothing.
-- Preceded by: helpers.lua (nextKey, readMarker), create_incarnation.lua (createIncarnation).
-- Keys: the state hash.
-- Arguments: none.
-- Reply: an incarnation for the server's new marker; the id of the cluster that its stored state was restored from, or ''.
return {createIncarnation(readMarker()), redis.call('HGET', nextKey(), 'source') or ''}
