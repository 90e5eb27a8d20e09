-- Paxos phase 2. Accepts a proposal for the successor of the base state, which must be the state that this node stores.
-- Preceded by: helpers.lua (checkIncarnation, nextArgument, nextKey).
-- Keys: the state hash.
-- Arguments: the ballot, the version of the base state, the encoded proposal.
-- Reply: 1 if the proposal is accepted, or else 0.
checkIncarnation()
local stateKey, ballot, baseVersion, proposal = nextKey(), nextArgument(), nextArgument(), nextArgument()
local promisedBallot, version = unpack(redis.call('HMGET', stateKey, 'promised', 'version'))
if tonumber(ballot) < tonumber(promisedBallot or 0) or baseVersion ~= version then return {0} end
redis.call('HSET', stateKey, 'promised', ballot, 'ballot', ballot, 'base', baseVersion, 'proposal', proposal)
return {1}
