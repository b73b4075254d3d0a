// Spends its time in a method of a template.
#include <ctime>

namespace shop {
template <typename Item> struct Basket {
    volatile Item sum = 0;

    void add(Item item, const char *)
    {
        while (std::clock() < CLOCKS_PER_SEC / 5)
            for (int i = 0; i < 1000000; i++)
                sum = sum + item;
    }
};
}

int main()
{
    shop::Basket<long>().add(1, "");
}
