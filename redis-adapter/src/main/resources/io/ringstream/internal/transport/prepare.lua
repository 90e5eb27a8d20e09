-- Paxos phase 1. Only a ballot above every earlier one is promised, so two proposers never both get a quorum for one ballot.
-- Preceded by: helpers.lua (checkIncarnation, nextArgument, nextKey).
-- Keys: the state hash.
-- Arguments: the ballot.
-- Reply: 1 if the ballot is promised, or else 0; the highest promised ballot; the version of the stored state; then the accepted
--   proposal's ballot, base version and value (0, 0 and an empty string if there is none, or if the ballot is rejected).
checkIncarnation()
local stateKey, ballot = nextKey(), nextArgument()
local promisedBallot, version, acceptedBallot, acceptedBaseVersion, acceptedValue =
    unpack(redis.call('HMGET', stateKey, 'promised', 'version', 'ballot', 'base', 'proposal'))
if tonumber(ballot) <= tonumber(promisedBallot or 0) then return {0, promisedBallot or '0', version or '0', '0', '0', ''} end
redis.call('HSET', stateKey, 'promised', ballot)
return {1, ballot, version or '0', acceptedBallot or '0', acceptedBaseVersion or '0', acceptedValue or ''}
