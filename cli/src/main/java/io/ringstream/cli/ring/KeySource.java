package io.ringstream.cli.ring;

import java.math.BigInteger;
import java.nio.file.Path;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.LongStream;

/** A non-empty sequence of keys, which are streamed so that memory use is constant. */
interface KeySource {
    Pattern RANGE = Pattern.compile("(-?\\d+)\\.\\.(-?\\d+)");
    int MAX_RANGE_SIZE = 100_000_000;

    void forEach(Consumer<String> action);

    /**
     * Parses {@code text} as an integer range, or otherwise as a file path. The keys of a range are decimal strings, so
     * a file with the same numbers gives the same result.
     *
     * @throws IllegalArgumentException if the range is empty or too large
     */
    static KeySource parse(String text) {
        Matcher range = RANGE.matcher(text);
        if (!range.matches()) {
            return new KeyFile(Path.of(text));
        }
        BigInteger first = new BigInteger(range.group(1));
        BigInteger last = new BigInteger(range.group(2));
        if (first.bitLength() >= Long.SIZE || last.bitLength() >= Long.SIZE) {
            throw new IllegalArgumentException("the numbers must fit into 64 bits");
        }
        if (first.compareTo(last) > 0) {
            throw new IllegalArgumentException("the smaller number must come first");
        }
        if (last.subtract(first).compareTo(BigInteger.valueOf(MAX_RANGE_SIZE)) >= 0) {
            throw new IllegalArgumentException("a range can contain at most " + MAX_RANGE_SIZE + " keys");
        }
        return action -> LongStream.rangeClosed(first.longValue(), last.longValue())
                .mapToObj(Long::toString)
                .forEach(action);
    }
}
