-- Precedes the scripts that read sessions. A lease that is bound to a session expires no earlier than the session.
-- Preceded by: helpers.lua (formatInteger, nextKey).
-- Keys: the sessions hash. Its field `closes` counts the calls that fenced a segment on this node. The field of a session id has
--   three packed numbers: the expiry by the head's clock, the fence count when the session was opened (or INVALID_SESSION), and
--   this node's time at the last renewal.
local SESSIONS_KEY = nextKey()
local INVALID_SESSION = -1

-- The values of a lease's `ownership` field. Any longer value is the id of the session that the lease is bound to.
local RELEASED, OWNED = '0', '1'
local function isSessionId(ownership) return #ownership > 1 end

local function readFenceCount() return tonumber(redis.call('HGET', SESSIONS_KEY, 'closes') or 0) end

-- Refuses the next renewal of every session on this node. Call it whenever a segment is fenced.
local function invalidateAllSessions() redis.call('HSET', SESSIONS_KEY, 'closes', formatInteger(readFenceCount() + 1)) end

local function readSession(sessionId)
  local packed = redis.call('HGET', SESSIONS_KEY, sessionId)
  if not packed then return 0, INVALID_SESSION, 0 end
  local expiry, fenceCount, renewalTime = struct.unpack('>ddd', packed)
  return expiry, fenceCount, renewalTime
end

local function writeSession(sessionId, expiry, fenceCount, renewalTime)
  redis.call('HSET', SESSIONS_KEY, sessionId, struct.pack('>ddd', expiry, fenceCount, renewalTime))
end

-- Returns a stored lease's fields as strings: segment id, revision, token, ownership, expiry, the time until which its revocation
-- is requested, crash count, owner, the owner's request sequence, and the committed position.
local function parseLease(text)
  return string.match(text, '^(%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%d+) (%S+) (%d+) (.*)$')
end

local function computeEffectiveExpiry(ownership, expiry)
  return math.max(tonumber(expiry), isSessionId(ownership) and readSession(ownership) or 0)
end

-- Returns a stored lease with its effective expiry and without a session id, so that it can be interpreted away from this node.
local function unbindLease(text)
  local OWNERSHIP, EXPIRY = 4, 5
  local fields = {parseLease(text)}
  if not isSessionId(fields[OWNERSHIP]) then return text end
  fields[EXPIRY] = formatInteger(computeEffectiveExpiry(fields[OWNERSHIP], fields[EXPIRY]))
  fields[OWNERSHIP] = OWNED
  return table.concat(fields, ' ')
end

