-- General functions. The append scripts and conditional_fetch.lua omit them, because creating them costs time on each run.
-- Preceded by: check_incarnation.lua (FORMAT_2_PREFIX, checkMarker, hasCurrentRunId, hasSameHistory, requireSameIncarnation),
--   replica_state.lua (REPLICA_STATE_FORMAT).

-- Cursors over a script's own keys and arguments, which follow those of check_incarnation.lua.
local keyIndex, argumentIndex = 1, 2
local function nextKey() keyIndex = keyIndex + 1 return KEYS[keyIndex] end
local function hasMoreKeys() return keyIndex < #KEYS end
local function nextArgument() argumentIndex = argumentIndex + 1 return ARGV[argumentIndex] end
local function hasMoreArguments() return argumentIndex < #ARGV end

-- Moves the cursor past `count` arguments, and returns the indexes in ARGV of the first and the last of them.
local function skipArguments(count)
  argumentIndex = argumentIndex + count
  return argumentIndex - count + 1, argumentIndex
end

local reply = {}
local function addToReply(...)
  for _, value in ipairs({...}) do reply[#reply + 1] = value end
end
local function getReply() return reply end

-- Lua's own conversion to a string keeps only 14 digits.
local function formatInteger(number) return string.format('%d', number) end

local function nowMillis()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

-- Returns the marker without its format prefix, or false if there is none; and the prefix, which is empty in storage format 1.
local function readMarker()
  local storedValue = redis.call('GET', KEYS[1])
  if not storedValue then return false, '' end
  local prefix, marker = string.match(storedValue, '^(%w*/)(.*)$')
  if prefix == FORMAT_2_PREFIX then return marker, prefix end
  return storedValue, ''
end

-- Returns true if the server has neither restarted nor been a Redis replica since `marker` was written.
local function isMarkerCurrent(marker) return hasCurrentRunId(marker) and hasSameHistory(marker) end

-- Fails unless the stored marker is the expected one, and is current.
local function checkIncarnation()
  checkMarker()
  requireSameIncarnation(hasSameHistory(ARGV[2]))
end

-- The entry count in a replica's state between the two writes of a trim, where a crash can truncate the append-only file.
local UNKNOWN_ENTRY_COUNT = -1

local function writeReplicaState(metaKey, stateField, ...)
  redis.call('HSET', metaKey, stateField, struct.pack(REPLICA_STATE_FORMAT, ...))
end

-- Raises a partition's fence to `segmentId`, a decimal string. Returns false if the fence is already higher.
local function raiseFence(metaKey, segmentId)
  local fence = redis.call('HGET', metaKey, 'fence') or '0'
  if fence == segmentId then return true end
  if tonumber(fence) > tonumber(segmentId) then return false end
  redis.call('HSET', metaKey, 'fence', segmentId)
  return true
end

