// A part of a function in lines.cpp.
int doubled = 2 * count;
doubled += refuse("included", doubled);
