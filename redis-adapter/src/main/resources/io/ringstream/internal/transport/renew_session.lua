-- Opens or renews sessions, at the head of a chain or at a follower.
-- A session is refused for good once it has expired, one of its leases has passed to another owner, or a segment on this node has
-- been fenced. Its client then opens another and binds each lease again, which checks that lease's token and fence.
-- Preceded by: helpers.lua (addToReply, checkIncarnation, formatInteger, getReply, hasMoreArguments, nextArgument, nextKey,
--   nowMillis), session_helpers.lua (SESSIONS_KEY, parseLease, readFenceCount, readSession, writeSession).
-- Keys: the sessions hash.  Arguments: the lease duration in ms.
-- For each session:  Arguments: session id, 1 to open it, the expiry that the head returned (0 at the head), the number of
--   revocable leases.  For each revocable lease:  Keys: groups.  Arguments: group id.
-- Reply: for each session its expiry, or 0 if it is refused; then for each revocable lease 1 if its revocation is requested.
local RETENTION_MILLIS = 10000
checkIncarnation()
local now, duration, fenceCount = nowMillis(), tonumber(nextArgument()), readFenceCount()

-- The field `tidied` has the time of the last pruning.
local function pruneSessions()
  if math.abs(now - tonumber(redis.call('HGET', SESSIONS_KEY, 'tidied') or 0)) < RETENTION_MILLIS then return end
  redis.call('HSET', SESSIONS_KEY, 'tidied', formatInteger(now))
  for _, field in ipairs(redis.call('HKEYS', SESSIONS_KEY)) do
    if tonumber(field) and select(3, readSession(field)) < now - RETENTION_MILLIS then redis.call('HDEL', SESSIONS_KEY, field) end
  end
end

local function renewSession(sessionId, isOpening, headExpiry)
  local expiry, fenceCountAtOpening = readSession(sessionId)
  -- An expiry beyond now + duration means that the clock has stepped back. The leases' own expiries would then outlast the session.
  local isCurrentAtHead = now < expiry and expiry <= now + duration
  if isOpening then
    pruneSessions()
  elseif fenceCountAtOpening ~= fenceCount or (headExpiry == 0 and not isCurrentAtHead) then
    return 0
  end
  expiry = headExpiry > 0 and headExpiry or now + duration
  writeSession(sessionId, expiry, fenceCount, now)
  return expiry
end

-- The request is read from the lease and not from the session, because clients of release 0.1.0 record it only there.
local function isRevocationRequested(groups, groupId)
  local stored = redis.call('HGET', groups, groupId)
  return stored and tonumber((select(6, parseLease(stored)))) > now
end

while hasMoreArguments() do
  addToReply(renewSession(nextArgument(), nextArgument() == '1', tonumber(nextArgument())))
  for _ = 1, tonumber(nextArgument()) do addToReply(isRevocationRequested(nextKey(), nextArgument()) and 1 or 0) end
end
return getReply()
