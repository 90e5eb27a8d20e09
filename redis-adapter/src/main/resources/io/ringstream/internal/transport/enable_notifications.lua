-- Creates the node's notification stream if it does not exist, and records the time of this request. While the stream exists,
-- append_core.lua adds to it the keys of the tail replicas that it appends to. list_replicas.lua deletes the stream when no
-- reader has requested it for some time.
-- Preceded by: helpers.lua (checkIncarnation, nextKey, formatInteger, nowMillis, addToReply, getReply).
-- Keys: the notification stream, and the time of the last request.
-- Arguments: none.
-- Reply: the id of the notification stream's last entry.
checkIncarnation()
local notificationStreamKey, requestTimeKey = nextKey(), nextKey()
local lastEntry = redis.call('XREVRANGE', notificationStreamKey, '+', '-', 'COUNT', 1)[1]
addToReply(lastEntry and lastEntry[1] or redis.call('XADD', notificationStreamKey, '0-*', '', ''))
redis.call('SET', requestTimeKey, formatInteger(nowMillis()))
return getReply()
