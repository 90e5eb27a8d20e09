-- Stores a chosen state if it is newer than the stored one, and deletes an accepted proposal whose base it supersedes.
-- Preceded by: helpers.lua (checkIncarnation, nextArgument, nextKey).
-- Keys: the state hash.
-- Arguments: the version of the chosen state, the encoded state.
-- Reply: empty.
checkIncarnation()
local stateKey, version, chosenState = nextKey(), nextArgument(), nextArgument()
local storedVersion, acceptedBaseVersion = unpack(redis.call('HMGET', stateKey, 'version', 'base'))
if tonumber(version) > tonumber(storedVersion or 0) then
  redis.call('HSET', stateKey, 'version', version, 'chosen', chosenState)
  if tonumber(acceptedBaseVersion or 0) < tonumber(version) then redis.call('HDEL', stateKey, 'ballot', 'base', 'proposal') end
end
return {}
