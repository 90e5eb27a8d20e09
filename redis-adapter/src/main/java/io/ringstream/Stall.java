package io.ringstream;

/**
 * A record whose handler fails repeatedly, which blocks the later records with the same key.
 *
 * @param record the record's id
 * @param attempts the number of failed attempts
 * @param cause a description of the last failure
 */
public record Stall(RecordId record, int attempts, String cause) {}
