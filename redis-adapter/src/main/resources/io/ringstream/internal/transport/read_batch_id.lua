-- Reads a prefix of single entries. It contains the batch header, from which the client computes the batch id.
-- Preceded by: helpers.lua (addToReply, checkIncarnation, getReply, hasMoreKeys, nextArgument, nextKey).
-- Keys, for each request: the replica's stream.
-- Arguments, for each request: the entry id.
-- Reply, for each request: 1 if the entry exists, or else 0; the name of its first field; a prefix of that field's value.
local MAX_HEADER_BYTES = 48
checkIncarnation()
while hasMoreKeys() do
  local replicaKey, entryId = nextKey(), nextArgument()
  local entry = redis.call('XRANGE', replicaKey, entryId, entryId, 'COUNT', 1)[1]
  if entry then addToReply(1, entry[2][1], string.sub(entry[2][2], 1, MAX_HEADER_BYTES)) else addToReply(0, '', '') end
end
return getReply()
