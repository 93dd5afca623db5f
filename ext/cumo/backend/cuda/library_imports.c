#include "backend/cuda/library_imports.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static Elf64_Xword
value_of(const struct link_map *library, Elf64_Sxword tag)
{
    const Elf64_Dyn *entry = library->l_ld;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) entry++;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
}

/* The loader adds the library's base to some addresses, and not to others. */
static void *
locate(const struct link_map *library, Elf64_Addr address)
{
    return (void *)(address < library->l_addr ? library->l_addr + address : address);
}

void
cumo_library_redirect(const void *member, const char *name, void *replacement)
{
    struct link_map *library = NULL;
    if (!dladdr1(member, &(Dl_info){0}, (void **)&library, RTLD_DL_LINKMAP) || value_of(library, DT_PLTREL) != DT_RELA)
        return;
    const Elf64_Rela *imports = locate(library, value_of(library, DT_JMPREL));
    const Elf64_Sym *symbols = locate(library, value_of(library, DT_SYMTAB));
    const char *names = locate(library, value_of(library, DT_STRTAB));
    size_t count = value_of(library, DT_PLTRELSZ) / sizeof *imports;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(names + symbols[ELF64_R_SYM(imports[i].r_info)].st_name, name) != 0) continue;
        void **slot = (void **)locate(library, imports[i].r_offset);
        char *page = (char *)slot - (uintptr_t)slot % (uintptr_t)getpagesize();
        if (mprotect(page, 1, PROT_READ | PROT_WRITE) == 0) *slot = replacement;
    }
}
