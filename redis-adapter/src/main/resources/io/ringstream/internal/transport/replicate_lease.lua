-- Stores leases on a follower, or on the nodes of a segment that is about to open. A lease never replaces a newer one.
-- Preceded by: helpers.lua (checkIncarnation, hasMoreKeys, nextKey, raiseFence, skipArguments).
-- For each lease:  Keys: meta, groups.  Arguments: segment id, group id, the lease as lease.lua stores it.
-- Reply: for each lease 1, or 0 if the segment is fenced.
checkIncarnation()

-- Compares the first two fields, which are a lease's version. The others are not parsed, because they are stored unchanged.
local function isNewer(lease, other)
  local segmentId, revision = string.match(lease, '^(%d+) (%d+)')
  local otherSegmentId, otherRevision = string.match(other, '^(%d+) (%d+)')
  if segmentId == otherSegmentId then return tonumber(revision) > tonumber(otherRevision) end
  return tonumber(segmentId) > tonumber(otherSegmentId)
end

local results = {}
while hasMoreKeys() do
  local meta, groups = nextKey(), nextKey()
  local segmentId, groupId, lease = unpack(ARGV, skipArguments(3))
  local isWritable = raiseFence(meta, segmentId)
  if isWritable then
    local stored = redis.call('HGET', groups, groupId)
    if not stored or isNewer(lease, stored) then redis.call('HSET', groups, groupId, lease) end
  end
  results[#results + 1] = isWritable and 1 or 0
end
return results
