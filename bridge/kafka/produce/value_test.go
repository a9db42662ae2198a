package produce

import (
	"io"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTheCallerMayReuseItsBytesOnceALoanHasEnded(t *testing.T) {
	body := []byte("a payment")
	value := borrowedValue{parts: [3][]byte{[]byte("{"), body, []byte("}")}}
	_, err := io.ReadFull(&value, make([]byte, 3))
	require.NoError(t, err)

	value.end()
	copy(body, "overwritten")
	rest, err := io.ReadAll(&value)
	require.NoError(t, err)
	require.Equal(t, "payment}", string(rest))
}
