package io.ringstream;

/**
 * The progress of an import or an export.
 *
 * @param done the number of records copied so far
 * @param total the number of records to copy, which is an estimate except in the final report
 */
public record CopyProgress(long done, long total) {}
