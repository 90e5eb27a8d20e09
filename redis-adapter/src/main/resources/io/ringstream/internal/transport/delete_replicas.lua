-- Deletes replicas and leases that a committed cluster state no longer lists. It raises the partition's fence and its cleanup
-- version (the meta field "swept"), so that an append or a repair with an older state cannot create them again.
-- Preceded by: helpers.lua (checkIncarnation, hasMoreKeys, nextArgument, nextKey, raiseFence).
-- Keys, for each partition: its meta hash, its groups hash, and for each replica its stream, size index and staging key.
-- Arguments: the state's version. Then for each partition: the fence, or 0 to delete both hashes; the replica count, the replica
--   ids, the lease count, the leases' group ids.
-- Reply: empty.
checkIncarnation()
local stateVersion = nextArgument()
while hasMoreKeys() do
  local metaKey, groupsKey, fence = nextKey(), nextKey(), nextArgument()
  for _ = 1, tonumber(nextArgument()) do
    -- Some of these keys may exist only when a truncated append-only file is replayed. One command therefore names all three,
    -- and it must delete at least one, or Redis would not write it to that file.
    local replicaKey, sizeIndexKey, stagingKey = nextKey(), nextKey(), nextKey()
    if redis.call('UNLINK', replicaKey, sizeIndexKey, stagingKey) == 0 then
      redis.call('XADD', sizeIndexKey, '0-*', 'b', '0')
      redis.call('UNLINK', replicaKey, sizeIndexKey, stagingKey)
    end
    local replicaId = nextArgument()
    redis.call('HDEL', metaKey, 'k' .. replicaId, 'x' .. replicaId)
  end
  local storedFence, cleanupVersion = unpack(redis.call('HMGET', metaKey, 'fence', 'swept'))
  for _ = 1, tonumber(nextArgument()) do
    local groupId = nextArgument()
    -- If storedFence > stateVersion, a later state has assigned the partition to this node again, and needs its leases.
    if tonumber(storedFence or 0) <= tonumber(stateVersion) then redis.call('HDEL', groupsKey, groupId) end
  end
  if fence == '0' then
    redis.call('DEL', metaKey, groupsKey)
  else
    raiseFence(metaKey, fence)
    if tonumber(cleanupVersion or 0) < tonumber(stateVersion) then redis.call('HSET', metaKey, 'swept', stateVersion) end
  end
end
return {}
