-- The first fragment of every script except conditional_fetch.lua. Its functions check the server's incarnation.
-- KEYS[1]  the marker key. Its value is "<cluster id> <incarnation>", with the prefix "v2/" in storage format 2.
--          create_incarnation.lua defines the format of an incarnation.
-- ARGV[1]  the run id that the server reported when this connection was opened
-- ARGV[2]  the marker that the caller expects, without the prefix
-- A script's own keys and arguments follow these. Every reply is a flat list.
local FORMAT_2_PREFIX = 'v2/'

-- Returns an INFO field's value without leading zeros. A plain search is several times faster than a pattern.
local function findInfoField(info, name)
  local _, nameEnd = string.find(info, name, 1, true)
  return nameEnd and string.match(info, '^0*(%w*)', nameEnd + 1) or ''
end

-- Empty on a Redis Cluster, where the marker key has a hash tag: Redis 8 also counts the bytes of an atomic slot migration.
local function readReplicaInputBytes()
  if string.find(KEYS[1], '{', 1, true) then return '' end
  return findInfoField(redis.call('INFO', 'stats'), 'total_net_repl_input_bytes:')
end

-- Returns true if the server has not been a Redis replica since `marker` was written. A process keeps its run id when a primary
-- replaces its data, but two INFO fields show it: master_replid2, which a promotion sets and which is cleared when the backlog
-- is freed, and total_net_repl_input_bytes, which CONFIG RESETSTAT clears. Neither changes on a backup or when a replica
-- attaches. Appends set `skipInputBytes`, because the INFO section of the second field is slow.
local function hasSameHistory(marker, skipInputBytes)
  local info = redis.call('INFO', 'replication')
  local previousReplicationId = findInfoField(info, 'master_replid2:')
  if previousReplicationId ~= '' and not string.find(marker, '+', 1, true) then
    -- A marker of release 0.1.0 has no history, and loading a snapshot at startup also sets master_replid2. So for such a
    -- marker only the input bytes are compared.
    previousReplicationId, skipInputBytes = '', false
  end
  local inputBytes = skipInputBytes and '' or readReplicaInputBytes()
  return not string.find(info, 'role:slave', 1, true)
      and (previousReplicationId == '' or string.find(marker, '+' .. previousReplicationId .. '+', 1, true) ~= nil)
      and (inputBytes == '' or string.find(marker, '+' .. inputBytes .. ':', 1, true) ~= nil)
end

-- Returns true if the server has not restarted since `marker` was written.
local function hasCurrentRunId(marker) return string.sub(marker, -#ARGV[1]) == ARGV[1] end

local function requireSameIncarnation(isSameIncarnation)
  if not isSameIncarnation then error({err = 'INCARNATION_MISMATCH the server is not the expected incarnation'}) end
end

-- Fails unless the stored marker is the expected one, and the server has not restarted since it was written.
local function checkMarker()
  local marker = redis.call('GET', KEYS[1])
  requireSameIncarnation((marker == FORMAT_2_PREFIX .. ARGV[2] or marker == ARGV[2]) and hasCurrentRunId(marker))
end

