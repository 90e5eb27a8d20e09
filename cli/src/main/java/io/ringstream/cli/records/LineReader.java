package io.ringstream.cli.records;

import io.ringstream.cli.records.RecordParser.MalformedRecordException;
import io.ringstream.cli.records.RecordParser.ParsedRecord;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.MalformedInputException;
import java.util.Arrays;

/**
 * Splits input into lines that end with LF, CRLF or CR. It skips blank lines and byte-order marks, and discards the
 * contents of a line that exceeds {@code maxLineBytes}. It operates on bytes, so invalid UTF-8 affects only one line.
 */
final class LineReader {
    private static final int CHUNK_BYTES = 64 << 10;

    private final InputStream in;
    private final int maxLineBytes;
    private byte[] buffer = new byte[CHUNK_BYTES];
    /** The current line is {@code buffer[lineStart, lineEnd)}; {@code buffer[position, limit)} is not yet scanned. */
    private int lineStart;

    private int lineEnd;
    private int position;
    private int limit;
    private long lineNumber;
    private boolean tooLong;
    private boolean afterCarriageReturn;
    private boolean endOfInput;

    LineReader(InputStream in, int maxLineBytes) {
        this.in = in;
        this.maxLineBytes = maxLineBytes;
    }

    /**
     * Advances to the next non-blank line, or returns false at the end of input. Never blocks for input after that
     * line.
     */
    boolean nextLine() throws IOException {
        while (scanLine()) {
            lineNumber++;
            if (lineNumber == 1 && !tooLong && (startsWith(0xff, 0xfe) || startsWith(0xfe, 0xff))) {
                throw new MalformedInputException(2);
            }
            if (startsWith(0xef, 0xbb, 0xbf)) {
                lineStart += 3;
            }
            while (lineStart < lineEnd && (buffer[lineStart] == ' ' || buffer[lineStart] == '\t')) {
                lineStart++;
            }
            if (tooLong || lineStart < lineEnd) {
                return true;
            }
        }
        return false;
    }

    /** Returns the one-based number of the current line. Blank lines are counted. */
    long getLineNumber() {
        return lineNumber;
    }

    ParsedRecord parseRecord() throws MalformedRecordException {
        if (tooLong) {
            throw new MalformedRecordException("the line is longer than the limit of " + maxLineBytes + " bytes");
        }
        return RecordParser.parseRecord(buffer, lineStart, lineEnd - lineStart);
    }

    private boolean scanLine() throws IOException {
        tooLong = false;
        lineStart = position;
        if (afterCarriageReturn && (position < limit || fillBuffer()) && buffer[position] == '\n') {
            lineStart = ++position;
        }
        do {
            while (position < limit && buffer[position] != '\n' && buffer[position] != '\r') {
                position++;
            }
            if (position - lineStart > maxLineBytes) {
                tooLong = true;
                lineStart = position;
            }
        } while (position == limit && fillBuffer());
        lineEnd = position;
        if (position == limit) {
            afterCarriageReturn = false;
            return tooLong || lineStart < lineEnd;
        }
        afterCarriageReturn = buffer[position++] == '\r';
        return true;
    }

    private boolean fillBuffer() throws IOException {
        if (endOfInput) {
            return false;
        }
        if (lineStart > 0) {
            System.arraycopy(buffer, lineStart, buffer, 0, limit - lineStart);
            limit -= lineStart;
            position = limit;
            lineStart = 0;
        } else if (limit == buffer.length) {
            buffer = Arrays.copyOf(buffer, (int) Math.min(2L * limit, maxLineBytes + 1L));
        }
        int byteCount = in.read(buffer, limit, Math.min(CHUNK_BYTES, buffer.length - limit));
        endOfInput = byteCount < 0;
        limit += Math.max(0, byteCount);
        return !endOfInput;
    }

    private boolean startsWith(int... bytes) {
        for (int i = 0; i < bytes.length; i++) {
            if (lineStart + i >= lineEnd || buffer[lineStart + i] != (byte) bytes[i]) {
                return false;
            }
        }
        return true;
    }
}
