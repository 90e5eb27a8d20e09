-- Decides whether and where each batch is stored, at its head or at a follower.
-- Preceded by: check_incarnation.lua (checkMarker, hasSameHistory, requireSameIncarnation),
--   replica_state.lua (REPLICA_STATE_FORMAT, registerReplica, unpackReplicaState, updateSizeIndex), and
--   append_inline.lua or append_staged.lua (KEYS_PER_BATCH, addEntries). addEntries returns the timestamp that it used, if any.
-- Keys: the notification stream, then each batch's keys.
-- Arguments: the producer's state field. Then for each batch the replica's state field, one packed argument, and its entry
--   arguments. This runs for every publish, and parsing decimal numbers would take most of its time, so they are packed as doubles:
--   segment id, base offset, sequence, timestamp, last offset, record count, entry count, payload bytes, 1 at the tail, batch id,
--   this producer's highest acknowledged offset, the predecessor's timestamp and batch id, and the number of entry arguments.
--   A head gets offset 0 and the least timestamp that it may assign. A follower gets what the head assigned.
-- Reply: for each batch a status (see AppendStatus). A head adds the batch's timestamp and last offset, its clock in microseconds,
--   and the predecessor's timestamp and batch id. With GAP, a follower adds the timestamp, offset and batch id of its end.
checkMarker()
local STORED, FENCED, GAP, STALE_SEQUENCE, REQUEST_EXPIRED, RESEND_REQUIRED, OFFSET_TAKEN, DIVERGED = 0, 1, 2, 3, 4, 5, 6, 7
local MAX_REQUEST_AGE_MILLIS, MAX_NOTIFICATIONS = 60000, '128'
-- A producer's last batch at a head: segment id, sequence, timestamp, last offset, and the predecessor's timestamp and batch id.
local PRODUCER_STATE_FORMAT = '>dddddd'
local KEYS, ARGV, call, pack, unpackNumbers = KEYS, ARGV, redis.call, struct.pack, struct.unpack
local producerField, argIndex, reply, replyLength = ARGV[3], 4, {}, 0
local nowMicros, nowMillis, notification

for keyIndex = 3, #KEYS, KEYS_PER_BATCH do
  local metaKey, stateField = KEYS[keyIndex], ARGV[argIndex]
  local segmentId, baseOffset, sequence, requestedMillis, offset, recordCount, entryCount, payloadBytes, tailFlag, batchId,
      acknowledgedOffset, previousMillis, previousBatchId, entryArgCount = unpackNumbers('>dddddddddddddd', ARGV[argIndex + 1])
  local isHead, millis, status = offset == 0, requestedMillis, nil
  local meta = isHead and call('HMGET', metaKey, 'fence', stateField, producerField) or call('HMGET', metaKey, 'fence', stateField)
  local fence, replicaState, producerState = meta[1], meta[2], meta[3]
  local endMillis, endOffset, totalBytes, totalEntries, endBatchId, knownAcknowledgedOffset = unpackReplicaState(replicaState)
  local lastOffset = endOffset > baseOffset and endOffset or baseOffset
  if knownAcknowledgedOffset > acknowledgedOffset then acknowledgedOffset = knownAcknowledgedOffset end
  if isHead and not nowMillis then
    -- A follower needs no such check: whatever a rollback has left of its log has to match the head's.
    requireSameIncarnation(hasSameHistory(ARGV[2], true))
    local time = call('TIME')
    nowMicros = time[1] * 1000000 + time[2]
    nowMillis = (nowMicros - nowMicros % 1000) / 1000
  end

  if fence and tonumber(fence) > segmentId then
    status = FENCED
  elseif acknowledgedOffset > lastOffset then
    -- The replica has lost acknowledged records. Its state keeps acknowledgedOffset, so other producers and the seal see that too.
    status = DIVERGED
    call('HSET', metaKey, stateField,
        pack(REPLICA_STATE_FORMAT, endMillis, endOffset, totalBytes, totalEntries, endBatchId, acknowledgedOffset))
  elseif isHead then
    local storedSegmentId, storedSequence, storedMillis, storedOffset
    if producerState then
      storedSegmentId, storedSequence, storedMillis, storedOffset, previousMillis, previousBatchId =
          unpackNumbers(PRODUCER_STATE_FORMAT, producerState)
    end
    if storedSegmentId == segmentId and storedSequence == sequence then
      status, millis, offset = STORED, storedMillis, storedOffset
    elseif storedSegmentId == segmentId and storedSequence > sequence then
      status = STALE_SEQUENCE
    elseif nowMillis - requestedMillis > MAX_REQUEST_AGE_MILLIS then
      -- A delayed request may have outlived the producer state that would show it to be a duplicate.
      status = REQUEST_EXPIRED
    else
      millis, offset = nowMillis > endMillis and nowMillis or endMillis, lastOffset + recordCount
      previousMillis, previousBatchId = endMillis, endBatchId
    end
  elseif offset <= lastOffset then
    -- A request without records is a probe, which only asks whether the follower has reached the offset.
    local isSameBatch = batchId == endBatchId and offset == endOffset and millis == endMillis
    status = (isSameBatch or recordCount == 0) and STORED or OFFSET_TAKEN
  elseif offset - recordCount > lastOffset then
    status = GAP
  elseif offset - recordCount < lastOffset or previousMillis ~= endMillis
      or (previousBatchId ~= endBatchId and previousBatchId * endBatchId > 0) then
    -- A batch id of 0 is unknown, and matches any.
    status = DIVERGED
  end

  if not status and not replicaState then
    registerReplica(metaKey, stateField)
    status = RESEND_REQUIRED
  elseif not status then
    millis = addEntries(keyIndex, argIndex + 2, argIndex + 1 + entryArgCount, requestedMillis, endMillis, millis, offset, entryCount)
    status = millis and STORED or RESEND_REQUIRED
    if millis then
      replicaState = pack(REPLICA_STATE_FORMAT, millis, offset, totalBytes + payloadBytes, totalEntries + entryCount, batchId,
          acknowledgedOffset)
      if isHead then
        call('HSET', metaKey, stateField, replicaState, producerField,
            pack(PRODUCER_STATE_FORMAT, segmentId, sequence, millis, offset, previousMillis, previousBatchId))
      else
        call('HSET', metaKey, stateField, replicaState)
      end
      updateSizeIndex(metaKey, stateField, KEYS[keyIndex + 2], millis, offset, totalBytes, totalBytes + payloadBytes)
    end
  end

  argIndex, replyLength = argIndex + 2 + entryArgCount, replyLength + 1
  reply[replyLength] = status
  if isHead then
    reply[replyLength + 1], reply[replyLength + 2], reply[replyLength + 3] = millis or 0, offset, nowMicros
    reply[replyLength + 4], reply[replyLength + 5], replyLength = previousMillis, previousBatchId, replyLength + 5
  elseif status == GAP then
    reply[replyLength + 1], reply[replyLength + 2], reply[replyLength + 3] = endMillis, endOffset, endBatchId
    replyLength = replyLength + 3
  end
  -- While a reader has enabled notifications, a tail lists the replicas that may have grown. See enable_notifications.lua.
  if tailFlag == 1 and notification == nil then notification = call('XLEN', KEYS[2]) > 0 and {} end
  if tailFlag == 1 and notification then notification[#notification + 1], notification[#notification + 2] = KEYS[keyIndex + 1], '' end
end
if notification then call('XADD', KEYS[2], 'MAXLEN', MAX_NOTIFICATIONS, '0-*', unpack(notification)) end
return reply
