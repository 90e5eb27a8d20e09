-- Advances one of two counters, alternately. Redis logs a script with several writes as a transaction, and a script with a
-- single write as a plain command. So `direct <= transaction` holds in every prefix of the append-only file, and is violated
-- only on a server that dropped transactions while it loaded that file.
-- Preceded by: helpers.lua (checkIncarnation, formatInteger, nextKey).
-- Keys: the canary hash.
-- Arguments: none.
-- Reply: empty.
checkIncarnation()
local canaryKey = nextKey()
local counts = redis.call('HMGET', canaryKey, 'transaction', 'direct')
local transactionCount, directCount = tonumber(counts[1] or 0), tonumber(counts[2] or 0)
if directCount < transactionCount then
  redis.call('HSET', canaryKey, 'direct', formatInteger(transactionCount))
else
  -- The first write changes nothing; it makes Redis log the second inside a transaction.
  redis.call('HSET', canaryKey, 'transaction', formatInteger(transactionCount))
  redis.call('HSET', canaryKey, 'transaction', formatInteger(transactionCount + 1))
end
return {}
