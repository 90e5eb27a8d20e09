-- Decides, at a partition's head, which subscription of a group owns the partition, and stores that owner's committed position.
-- session_helpers.lua lists a lease's fields. A call can have hundreds of requests, so fields stay strings wherever they can.
-- Preceded by: helpers.lua (checkIncarnation, formatInteger, hasMoreKeys, nextArgument, nextKey, nowMillis, skipArguments),
--   session_helpers.lua (INVALID_SESSION, OWNED, RELEASED, computeEffectiveExpiry, isSessionId, parseLease, readSession,
--   writeSession).
-- Keys: the sessions hash.  Arguments: the lease duration and the notice period in ms.
-- For each request:  Keys: meta, groups.
--   Arguments: segment id, group id, action, requester, request sequence, token, takeover delay in ms, session id, position.
-- Actions:
--   acquire    Grants a lease that has been released or expired for the takeover delay. If the lease is still owned, a delay of 0
--              also requests its revocation.
--   acquire_restarting_notice   The same, for a requester that cannot rule out a recent outage of the chain.
--   commit     Stores the position, renews the lease, binds it to the session unless that id is 0, and clears the crash count.
--   commit_keeping_crash_count   The same, for an owner that may still crash as its predecessors did.
--   save_progress   Stores the position and renews nothing.
--   release    Stores the position, clears the crash count and ends the ownership.
-- Reply, for each request one of:
--   GRANTED, 1 if the lease's revocation is requested, the stored lease
--   FENCED, 0, ''
--   DENIED, 1 if the lease is released or expired, the successor's lease if the requester's token is outdated or else ''
local GRANTED, FENCED, DENIED = 0, 1, 2
local REVOCATION_REQUEST_MILLIS = 1500
local ARGUMENTS_PER_REQUEST = 9
checkIncarnation()
local call, tonumber, now = redis.call, tonumber, nowMillis()
local duration, noticePeriod = tonumber(nextArgument()), tonumber(nextArgument())
local NOW, RENEWED_EXPIRY = formatInteger(now), formatInteger(now + duration)

-- The fields of the current request's lease.
local segmentId, revision, token, ownership, expiry, requestedUntil, crashCount, owner, sequence, position

local function writeLease(groups, groupId)
  local text = segmentId .. ' ' .. revision .. ' ' .. token .. ' ' .. ownership .. ' ' .. expiry .. ' ' .. requestedUntil
      .. ' ' .. crashCount .. ' ' .. owner .. ' ' .. sequence .. ' ' .. position
  call('HSET', groups, groupId, text)
  return text
end

-- After the clock has stepped back, stored times lie too far ahead. An owner works for at most `duration` after its last renewal,
-- so they are reduced to what a renewal at this moment would give. Returns whether any time was reduced.
local function clampTimes()
  local isClamped = false
  if isSessionId(ownership) then
    local sessionExpiry, _, renewalTime = readSession(ownership)
    if renewalTime > now then
      writeSession(ownership, now + sessionExpiry - renewalTime, INVALID_SESSION, now)
      isClamped = true
    end
  end
  local maxExpiry = ownership == RELEASED and now or now + math.max(duration, noticePeriod)
  if tonumber(expiry) > maxExpiry then expiry, isClamped = formatInteger(maxExpiry), true end
  if isClamped then requestedUntil = '0' end
  return isClamped
end

-- Gives the lease a new token and returns true if it can be acquired. Otherwise returns false, whether a field has changed, and
-- whether the lease is released or expired.
local function tryAcquire(takeoverDelay, restartsNotice)
  local isChanged = clampTimes()
  local effectiveExpiry, isOwned = computeEffectiveExpiry(ownership, expiry), ownership ~= RELEASED
  local isExpired = effectiveExpiry <= now
  -- If the requester reports an outage, or no request has come recently, the owner may have been unable to renew. The request
  -- then starts a notice period, in which the lease does not expire, so that the owner can keep it.
  local followsOutage = restartsNotice or tonumber(requestedUntil) < now
  if isOwned and followsOutage and effectiveExpiry + takeoverDelay < now + noticePeriod then
    effectiveExpiry = now + noticePeriod
    expiry, isChanged = formatInteger(effectiveExpiry), true
    requestedUntil = formatInteger(effectiveExpiry + takeoverDelay + REVOCATION_REQUEST_MILLIS)
  end
  if now < effectiveExpiry + takeoverDelay and (isOwned or takeoverDelay > 0) then
    if takeoverDelay == 0 then requestedUntil, isChanged = formatInteger(now + REVOCATION_REQUEST_MILLIS), true end
    return false, isChanged, isExpired
  end
  -- A token is at least the current time, so tokens increase even if every replica of the last one was lost.
  token, requestedUntil = tonumber(token) < now and NOW or formatInteger(token + 1), '0'
  if isOwned then crashCount = formatInteger(crashCount + 1) end
  return true
end

local function handleRequest(meta, groups, requestSegmentId, groupId, action, requester, requestSequence, requestToken,
    takeoverDelay, sessionId, requestPosition)
  local fence = call('HGET', meta, 'fence')
  if fence and fence ~= requestSegmentId and tonumber(fence) > tonumber(requestSegmentId) then return FENCED, 0, '' end
  local stored = call('HGET', groups, groupId)
  segmentId, revision, token, ownership, expiry, requestedUntil, crashCount, owner, sequence, position =
      parseLease(stored or '0 0 0 0 0 0 0 - 0 ')
  local isOwner = owner == requester
  if isOwner and tonumber(requestSequence) <= tonumber(sequence) then return DENIED, 0, '' end
  local isFromOlderSegment = segmentId ~= requestSegmentId and tonumber(segmentId) < tonumber(requestSegmentId)
  if isFromOlderSegment then
    -- Its times came from another node's clock, and its owner could not renew it during the failover.
    segmentId, revision, requestedUntil = requestSegmentId, '0', '0'
    ownership = ownership == RELEASED and RELEASED or OWNED
    expiry = token == '0' and '0' or ownership == RELEASED and NOW or RENEWED_EXPIRY
  end

  local restartsNotice = action == 'acquire_restarting_notice'
  if action ~= 'acquire' and not restartsNotice then
    if requestToken == token and not isOwner or requestToken ~= token and tonumber(requestToken) < tonumber(token) then
      return DENIED, 0, stored or ''
    end
    token, position = requestToken, requestPosition
    if action == 'commit' or action == 'release' then crashCount = '0' end
  elseif not isOwner or ownership == RELEASED then
    local isAcquired, isChanged, isExpired = tryAcquire(tonumber(takeoverDelay), restartsNotice)
    if not isAcquired then
      if isChanged or isFromOlderSegment then writeLease(groups, groupId) end
      return DENIED, isExpired and 1 or 0, ''
    end
  end
  if not isOwner and isSessionId(ownership) then
    -- The previous owner learns of its successor when the renewal of its session is refused.
    local sessionExpiry, _, renewalTime = readSession(ownership)
    writeSession(ownership, sessionExpiry, INVALID_SESSION, renewalTime)
    ownership = OWNED
  end
  if action == 'release' then
    ownership, expiry = RELEASED, NOW
  elseif action ~= 'save_progress' then
    ownership, expiry = sessionId == '0' and OWNED or sessionId, RENEWED_EXPIRY
  end
  revision, owner, sequence = formatInteger(revision + 1), requester, requestSequence
  return GRANTED, requestedUntil ~= '0' and tonumber(requestedUntil) > now and 1 or 0, writeLease(groups, groupId)
end

local results = {}
while hasMoreKeys() do
  local length = #results
  results[length + 1], results[length + 2], results[length + 3] =
      handleRequest(nextKey(), nextKey(), unpack(ARGV, skipArguments(ARGUMENTS_PER_REQUEST)))
end
return results
