package io.ringstream;

import java.util.List;

/**
 * The definition of a stream.
 *
 * @param name the stream's name
 * @param options the options with which the stream was created
 * @param retention the current retention policy
 * @param groups the names of the stream's consumer groups
 * @see RecordStream#describe()
 */
public record StreamInfo(String name, StreamOptions options, Retention retention, List<String> groups) {}
