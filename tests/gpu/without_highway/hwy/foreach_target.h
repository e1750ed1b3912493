#pragma once

// There is only one target: whatever `-march=native` gives.
