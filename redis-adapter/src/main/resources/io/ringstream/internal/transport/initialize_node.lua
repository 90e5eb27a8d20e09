-- Writes a cluster's marker, with a new incarnation unless the marker is current. Another cluster's marker is never replaced.
-- The server generates the incarnation itself, so that a delayed request cannot restore an old one.
-- Preceded by: check_incarnation.lua (FORMAT_2_PREFIX), create_incarnation.lua (createIncarnation),
--   helpers.lua (isMarkerCurrent, nextArgument, nextKey, nowMillis, readMarker).
-- Keys: the state hash.
-- Arguments: the cluster id; the storage format; "<stored incarnation> <run id>" if a new incarnation requires those, or else
--   an empty string; the new incarnation's prefix (see Incarnations.java). To create the cluster, also its initial state and a
--   deadline in milliseconds.
-- Reply: the resulting marker without its format prefix; empty if the precondition is false or the deadline has passed.
local stateKey, clusterId, formatVersion = nextKey(), nextArgument(), nextArgument()
local precondition, incarnationPrefix = nextArgument(), nextArgument()
local initialState, deadlineMillis = nextArgument(), nextArgument()
local marker, prefix = readMarker()
if marker and string.match(marker, '%S+') ~= clusterId then return {marker} end
if not (marker and isMarkerCurrent(marker)) then
  if precondition ~= '' and precondition ~= (marker and string.match(marker, ' (.*)') or '') .. ' ' .. ARGV[1] then return {} end
  -- A delayed request from a client that lost the race to create the cluster must not initialize a server that was flushed since.
  if initialState and nowMillis() > tonumber(deadlineMillis) then return {} end
  if initialState and not marker then redis.call('HSET', stateKey, 'version', '1', 'chosen', initialState) end
  marker = clusterId .. ' ' .. incarnationPrefix .. createIncarnation(marker)
end
redis.call('SET', KEYS[1], (formatVersion == '2' and FORMAT_2_PREFIX or prefix) .. marker)
return {marker}
